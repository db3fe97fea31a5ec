"""Verifies GitHub's webhooks, stores them, and queues the work that they call for."""
