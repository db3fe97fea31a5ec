"""The HTTP edge: webhooks, the API, the pages and the operator's routes."""
