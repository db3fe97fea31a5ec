"""Reads the report files that test runners write."""
