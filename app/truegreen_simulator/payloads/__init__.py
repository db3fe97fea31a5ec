"""State rendered as the JSON of replies and webhooks."""
