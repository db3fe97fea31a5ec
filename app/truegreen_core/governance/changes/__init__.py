"""What a pull request does to the definitions that judge it."""
