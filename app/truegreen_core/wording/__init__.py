"""The words of every finding. Each code has its entry in docs/findings.md."""
