"""Evaluates commits, carries out commands, and publishes verdicts."""
