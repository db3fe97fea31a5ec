"""Tables of gates and their verdicts."""
