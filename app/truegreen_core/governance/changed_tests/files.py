"""Tells a check's tests from its code."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from truegreen_core.governance.changed_tests import rust
from truegreen_core.policy.inputs.coverage import Coverage
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.test_files import files_of_tests

Read = Callable[[str], bytes | None]  # a file of one tree, by its path

# They hold a runner's settings, but also the dependencies without which new code cannot run.
_MANIFESTS = frozenset(
    {"pyproject.toml", "setup.cfg", "package.json", "Cargo.toml", "pom.xml"}
    | {"build.gradle", "build.gradle.kts"}
)


@dataclass(frozen=True)
class CheckFiles:
    policy: Policy
    name: str | None  # None for an ad hoc command

    def relevant(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths that the check depends on."""
        if self.name is None or self.name not in self.policy.checks:
            return sorted(paths)
        return list(Coverage(self.policy).reasons([self.name], paths, {})[self.name])

    def is_test_file(self, path: str) -> bool:
        check = self.policy.checks.get(self.name or "")
        is_code = PurePosixPath(path).name in _MANIFESTS and not (check and check.test_files)
        return not is_code and files_of_tests(check).matches(path)

    def is_mixed(self, path: str) -> bool:
        return path.endswith(".rs") and not self.is_test_file(path)

    def may_hold_tests(self, path: str) -> bool:
        return self.is_test_file(path) or self.is_mixed(path)

    def edit_tests_alone(self, paths: Collection[str], old: Read, new: Read) -> bool:
        """Of two trees that differ in these paths."""
        edited = self.relevant(paths)
        if not (edited and all(map(self.may_hold_tests, edited))):
            return False
        return all(
            rust.split(old(path) or b"")[0] == rust.split(new(path) or b"")[0]
            for path in filter(self.is_mixed, edited)
        )
