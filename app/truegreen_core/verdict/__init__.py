"""What the gate answers, and how the answer reads."""
