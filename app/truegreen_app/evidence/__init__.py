"""Takes in run receipts by each route, stores them, and serves them."""
