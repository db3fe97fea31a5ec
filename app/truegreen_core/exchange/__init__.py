"""What the Action and the command exchange with the App. Released shapes only ever grow."""
