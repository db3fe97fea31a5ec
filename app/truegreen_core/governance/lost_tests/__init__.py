"""Finds the tests that a change no longer runs."""
