"""The rules of the gate: pure functions over frozen facts, with no I/O and no clock."""
