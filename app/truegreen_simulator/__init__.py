"""A stateful GitHub on loopback, for the tests, the benchmarks and the demo."""
