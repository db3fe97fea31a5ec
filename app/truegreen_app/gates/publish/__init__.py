"""Showing a verdict on GitHub."""
