"""Takes in the ledgers of developers and agents."""
