"""Which files a check depends on, and the digest that identifies them."""
