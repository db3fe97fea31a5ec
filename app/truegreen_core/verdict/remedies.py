"""Next steps that findings of several rules share."""

PUSH = "push a commit (an empty one will do)"
REOPEN = "close and reopen the pull request"
START_A_RUN = f"{PUSH}, or {REOPEN}"  # fitted to the workflow, or to the queue, before it is shown
