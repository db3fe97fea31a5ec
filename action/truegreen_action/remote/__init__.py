"""The link to an App: signing in, sending the ledger, and saying what is running."""
