"""Tables of repositories, pull requests, merge groups, runs and decisions."""
