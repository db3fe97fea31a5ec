"""Queries that the pages and the API read."""
