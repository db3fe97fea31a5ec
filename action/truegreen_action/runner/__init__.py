"""Runs a command and writes down what it did to which tree."""
