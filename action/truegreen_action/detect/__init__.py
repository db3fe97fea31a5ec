"""Finds the checks that a repository already has, and compares a policy with its files."""
