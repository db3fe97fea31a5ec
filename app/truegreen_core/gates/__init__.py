"""The rules that turn facts into verdicts."""
