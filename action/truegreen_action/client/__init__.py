"""Talking to the App."""
