"""Moves a whole database: to PostgreSQL, into a backup, and back out of one."""
