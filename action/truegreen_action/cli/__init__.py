"""The `truegreen` command."""
