"""The `truegreen-app` command."""
