"""Tables of the hash-chained ledger, and of what is derived from it."""
