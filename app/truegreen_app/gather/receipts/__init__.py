"""Reads run receipts: who sent them, what they are bound to, and whom they serve."""
