"""What GitHub does with a workflow file: when it starts, and which jobs it runs."""
