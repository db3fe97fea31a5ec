"""One step of a GitHub Actions job: its inputs, its log and the delivery of its receipts."""
