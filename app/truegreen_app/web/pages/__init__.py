"""The server-rendered pages: what was proven, what was merged, what is running."""
