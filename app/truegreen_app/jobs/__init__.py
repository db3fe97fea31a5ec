"""Background work: evaluations, commands and the sweep."""
