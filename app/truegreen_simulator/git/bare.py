"""A bare repository's folder and its refs."""

from pathlib import Path

from truegreen_simulator.git.process import git

CONFIG = """\
[core]
    repositoryformatversion = 0
    bare = true
[receive]
    autogc = false
    hideRefs = refs/pull
[uploadpack]
    allowAnySHA1InWant = true
"""


def create(folder: Path, default_branch: str) -> None:
    for part in ("objects/info", "refs/heads"):
        (folder / part).mkdir(parents=True)
    (folder / "HEAD").write_text(f"ref: refs/heads/{default_branch}\n")
    (folder / "config").write_text(CONFIG)


def share_objects(one: Path, other: Path) -> None:
    """A repository and its fork see each other's commits, as they do on GitHub."""
    for borrower, lender in ((one, other), (other, one)):
        with (borrower / "objects/info/alternates").open("a") as alternates:
            alternates.write(f"{lender / 'objects'}\n")


def write_ref(folder: Path, ref: str, sha: str | None) -> None:
    path = folder / ref
    if sha is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(sha + "\n")


def read_refs(folder: Path) -> dict[str, str]:
    words = git(folder, "for-each-ref", "--format=%(refname) %(objectname)").decode().split()
    return dict(zip(words[::2], words[1::2], strict=True))
