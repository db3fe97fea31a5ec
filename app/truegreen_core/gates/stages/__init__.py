"""The gates after the merge: release, deployment, and the checks that follow a deployment."""
