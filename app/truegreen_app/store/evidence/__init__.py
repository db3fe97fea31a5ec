"""Tables of receipts, artifacts and reuses."""
