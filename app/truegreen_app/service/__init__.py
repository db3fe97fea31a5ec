"""The running service: its parts put together, its timers and its background handlers."""
