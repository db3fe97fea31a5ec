"""The audit trail: what merged on which verdict, and whether the ledger is intact."""
