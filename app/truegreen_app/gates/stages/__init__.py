"""Judges released and deployed commits, and answers for them on GitHub."""
