"""Links and submodules, through which a check reads files that its patterns do not name."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from truegreen_core.policy.inputs.coverage import Coverage
from truegreen_core.policy.inputs.listing import Listing, TreeFile

LINK_MODE, SUBMODULE_MODE = "120000", "160000"
INDIRECT_MODES = (LINK_MODE, SUBMODULE_MODE)
_MAX_HOPS = 40  # as in Linux

# The path that a link holds.
ReadLink = Callable[[TreeFile], str]


def linked_paths(
    coverage: Coverage, checks: Sequence[str], listing: Listing, read_link: ReadLink
) -> dict[str, int]:
    """Files and folders, each with a mask whose bit N says that `checks[N]` reaches it.

    A check reaches a submodule or linked folder in which one of its patterns could match, and
    the target of each link that it covers. The root is the empty path.
    """
    tree = _Tree(listing, read_link)
    reached: dict[str, int] = {}
    pending: list[tuple[str, int]] = []
    indirect = tree.indirect
    # Reading a link can cost a call, and adds nothing to a check that covers every file.
    partial = sum(1 << n for n, check in enumerate(checks) if not coverage.covers_everything(check))
    for file, covering in zip(indirect.files, coverage.masks(checks, indirect), strict=True):
        mask = covering & partial
        entering = coverage.entering(checks, file.path) & partial & ~mask
        if entering and tree.leads_to_folder(file.path):
            mask |= entering
        if mask:
            pending.append((file.path, mask))
    while pending:
        start, mask = pending.pop()
        for path in tree.route(start):
            if new := mask & ~reached.get(path, 0):
                reached[path] = reached.get(path, 0) | new
                pending += ((indirect.files[at].path, new) for at in indirect.at_or_under(path))
    return reached


class _Tree:
    def __init__(self, listing: Listing, read_link: ReadLink) -> None:
        self._listing, self._read_link = listing, cache(read_link)
        self.indirect = Listing(file for file in listing.files if file.mode in INDIRECT_MODES)
        self._by_path = {file.path: file for file in self.indirect.files}

    def leads_to_folder(self, path: str) -> bool:
        *_, end = self.route(path)
        found = self._by_path.get(end)
        if found or not end:
            return not found or found.mode == SUBMODULE_MODE
        return bool(self._listing.starting_with(f"{end}/"))

    def route(self, path: str) -> Iterator[str]:
        """Each link on the way, then where the path ends, unless that is outside the tree."""
        done: list[str] = []
        rest, hops = path.split("/")[::-1], 0
        while rest:
            name = rest.pop()
            if name == "..":
                if not done:
                    return
                done.pop()
            elif name not in ("", "."):
                found = self._by_path.get("/".join([*done, name]))
                if found is None:
                    done.append(name)
                    continue
                yield found.path
                hops += 1
                if found.mode == SUBMODULE_MODE or hops > _MAX_HOPS:
                    return
                target = self._read_link(found)
                if target.startswith("/"):
                    return
                rest += target.split("/")[::-1]
        yield "/".join(done)
