"""The HTTP edge: webhooks and the operator's routes."""
