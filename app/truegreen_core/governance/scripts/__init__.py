"""Losses in the package scripts and make targets that required jobs and checks start."""
