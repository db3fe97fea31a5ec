"""The demo: the real service against the simulated GitHub, narrated."""
