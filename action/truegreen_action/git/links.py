"""Reads where the links of a checkout point."""

from functools import cache
from io import BytesIO

from truegreen_action.git.repository import Changes, Repository
from truegreen_core.policy.inputs.links import LINK_MODE, ReadLink
from truegreen_core.policy.inputs.listing import TreeFile, path_text


def link_reader(repository: Repository, files: list[TreeFile], uncommitted: Changes) -> ReadLink:
    """One call of git reads all committed links. Git has no blob for an uncommitted one."""

    @cache
    def committed() -> dict[str, str]:
        links = (file for file in files if file.mode == LINK_MODE)
        blobs = {link.blob for link in links if uncommitted.get(link.path) != link}
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        answer, targets = BytesIO(repository.git("cat-file", "--batch", stdin=asked)), {}
        while header := answer.readline().decode().split():
            if header[-1] != "missing":
                targets[header[0]] = path_text(answer.read(int(header[-1]) + 1)[:-1])
        return targets

    def read(link: TreeFile) -> str:
        if uncommitted.get(link.path) != link and link.blob in committed():
            return committed()[link.blob]
        path = repository.root / link.path
        # Where `core.symlinks` is off, a link is a file that holds its target.
        return str(path.readlink()) if path.is_symlink() else path_text(path.read_bytes())

    return read
