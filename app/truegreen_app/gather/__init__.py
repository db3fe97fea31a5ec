"""Builds the facts of a verdict from GitHub and from what the store already knows."""
