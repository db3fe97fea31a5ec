"""What a stage needs of this checkout, what the ledger already proves, and what may run."""
