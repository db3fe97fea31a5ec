"""Files that users write, read into plain data that remembers its lines."""
