"""Finds out how many tests a command really executed."""
