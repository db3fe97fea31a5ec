"""What GitHub remembers, and the verbs by which a scenario changes it."""
