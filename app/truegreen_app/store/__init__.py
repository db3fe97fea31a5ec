"""The evidence database: a module for each concern, with its tables."""
