"""Registers the App on GitHub, and checks that it is set up to guard merges."""
