"""Periodic work that compares GitHub's lists with the store, and tidies up."""
