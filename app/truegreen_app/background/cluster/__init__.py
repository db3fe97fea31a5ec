"""Several processes on one database: who is alive, and what they share."""
