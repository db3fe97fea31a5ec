"""Verifies GitHub's webhooks, and stores them before it answers."""
