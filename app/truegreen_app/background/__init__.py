"""The durable queue of background jobs, and which events queue which."""
