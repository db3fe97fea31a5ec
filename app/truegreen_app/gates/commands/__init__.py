"""What people can ask of the App, by comment, button, page or API."""
