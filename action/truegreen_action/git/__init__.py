"""Reads a checkout through git, and leaves its index and its objects alone."""
