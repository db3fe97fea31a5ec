"""`demo --serve`: a few weeks of sample history, made through the real service."""
