"""Asks GitHub what differs between two heads of a pull request."""

from functools import partial

from truegreen_app.gather.changed_files import changed_between
from truegreen_app.gather.trees import lookup
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_core.facts.evidence import Evidence
from truegreen_core.governance.changed_tests.files import CheckFiles


def edits_tests_alone(
    client: RepositoryClient, files: CheckFiles, first: Evidence, second: Evidence
) -> bool:
    """The heads are compared and not the test merges, which also differ as the base moves."""
    old, new = first.head_sha, second.head_sha
    if old is None or new is None or old == new:
        return False
    try:
        changed = changed_between(client, old, new)
        readers = (partial(_read, client, commit) for commit in (old, new))
        return changed.complete and files.edit_tests_alone(changed.paths, *readers)
    except NotFoundError:  # a head that was pushed over
        return False


def _read(client: RepositoryClient, commit: str, path: str) -> bytes | None:
    found = lookup(client.git, client.git.commit(commit).tree.sha, path)
    return client.git.blob(found[1].sha) if found and found[1].type == "blob" else None
