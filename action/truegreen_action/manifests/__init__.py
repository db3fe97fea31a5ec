"""Reads manifests: which packages a workspace has, and which of them need each other."""
