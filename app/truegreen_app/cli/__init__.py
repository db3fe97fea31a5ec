"""The `truegreen-app` command: a module for each sub-command."""
