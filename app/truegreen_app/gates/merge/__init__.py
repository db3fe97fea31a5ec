"""Evaluates the head of a pull request or merge group."""
