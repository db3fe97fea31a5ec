"""Whether a run may start, and why verification broadens or stops."""
