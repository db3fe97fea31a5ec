"""What an admin does once, or seldom: registering the App, and moving its database."""
