"""Access to GitHub as the App: small calls that never retry or sleep by themselves."""
