"""Where GitHub looks for workflow files."""

WORKFLOW_FOLDER = ".github/workflows/"


def is_workflow_path(path: str) -> bool:
    name = path.removeprefix(WORKFLOW_FOLDER)
    return name != path and "/" not in name and name.endswith((".yml", ".yaml"))
