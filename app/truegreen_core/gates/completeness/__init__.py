"""Expected jobs against executed ones: what should have run for a change, and what did."""
