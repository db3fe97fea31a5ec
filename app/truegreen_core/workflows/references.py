"""Where the `uses` of a calling job points."""

_OWN_REPOSITORY = ("./", "$/")


def is_remote(path: str) -> bool:
    """Whether a workflow's key is `owner/repo/path@ref` rather than a path in this repository."""
    return "@" in path and not path.startswith(".github/")


def parse_call(caller_path: str, uses: str) -> str:
    """The key under which a called workflow is found."""
    uses = uses.strip()
    if not uses.startswith(_OWN_REPOSITORY):
        return uses
    path = "/".join(part for part in uses.split("/")[1:] if part not in ("", "."))
    if not is_remote(caller_path):
        return path
    # A remote workflow's `./` is its own repository, at the same ref.
    location, _, ref = caller_path.partition("@")
    repository = "/".join(location.split("/")[:2])
    return f"{repository}/{path}@{ref}"
