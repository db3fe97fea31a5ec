"""The words of findings about receipts and the merge queue."""
