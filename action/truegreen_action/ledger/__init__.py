"""The local hash-chained ledger."""
