"""What a stage must prove, what evidence already proves, and what is left."""
