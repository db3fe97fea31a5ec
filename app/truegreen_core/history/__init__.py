"""The hash-chained ledger and the events that it holds."""
