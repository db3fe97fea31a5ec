"""What an organisation's file says to one of its repositories."""

from typing import Any

from truegreen_core.model import Frozen
from truegreen_core.policy.locks import lockable_keys, tightened
from truegreen_core.policy.policy import Policy

ORGANISATION_REPOSITORY = ".github"
ORGANISATION_PATH = ".github/truegreen-org.yml"


class Baseline(Frozen):
    """It is stored with facts and sent to clients, so it names no other repository."""

    source: str  # the file, as `extends` would name it
    defaults: dict[str, Any] = {}  # only the keys that the file sets, by their fields' names
    locked: tuple[str, ...] = ()  # with the keys that those imply
    is_broken: bool = False  # and no earlier version is known

    @classmethod
    def broken(cls, source: str) -> "Baseline":
        """The file may lock anything, so nothing may turn the block neutral but an admin."""
        return cls(source=source, locked=("mode", "tests", "override"), is_broken=True)

    @property
    def repository(self) -> str:
        return self.source.partition(":")[0]

    @property
    def policy(self) -> Policy:
        """Of a repository that has no policy file."""
        return Policy.model_validate(self.defaults)

    def hold(self, policy: Policy) -> Policy:
        return tightened(policy, self.policy, self.locked) if self.locked else policy


def stand_in(baseline: Baseline | None) -> Policy:
    """For a broken policy, which may have been stricter than the organisation's."""
    return tightened(Policy(), baseline.policy, lockable_keys(())) if baseline else Policy()


def organisation_source(full_name: str) -> str:
    return f"{full_name.partition('/')[0]}/{ORGANISATION_REPOSITORY}:{ORGANISATION_PATH}"


def speaks_for_its_owner(full_name: str) -> bool:
    return full_name.partition("/")[2].lower() == ORGANISATION_REPOSITORY
