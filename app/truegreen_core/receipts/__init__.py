"""What a run proves, and how far it is trusted."""
