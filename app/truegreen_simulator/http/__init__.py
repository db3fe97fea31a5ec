"""The loopback server, and what it does around every endpoint."""
