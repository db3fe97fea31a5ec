"""What coding agents call: the command matcher, the hooks and the MCP server."""
