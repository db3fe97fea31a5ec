"""The exit codes of every command."""

GREEN = 0
REFUSED = 2  # bad usage, a bad policy or a refused preflight
NOT_GREEN = 10
STALE = 11
DENIED = 12
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141
