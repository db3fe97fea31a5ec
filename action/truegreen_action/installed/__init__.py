"""What a command finds installed: its packages, and whose code they are."""
