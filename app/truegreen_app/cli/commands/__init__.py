"""One module for each command, with `SUMMARY`, `add_arguments` and `run`."""
