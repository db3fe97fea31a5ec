"""The GitHub Actions expression language, evaluated over contexts that are partly known."""
