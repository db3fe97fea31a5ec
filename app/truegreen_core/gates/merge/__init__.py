"""The merge gate: from the facts of one commit to its verdict."""
