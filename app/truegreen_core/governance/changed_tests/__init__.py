"""Tells tests from code, and words the tests that had to change."""
