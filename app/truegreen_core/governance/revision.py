"""Reads the definition files of one commit, or of the merge that GitHub would test."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.facts.definitions import Change, Definitions
from truegreen_core.governance.changes.merge import merge_documents
from truegreen_core.policy.baseline import stand_in
from truegreen_core.policy.load import (
    POLICY_PATHS,
    LoadedPolicy,
    extends_reference,
    load_with_origins,
)
from truegreen_core.policy.locks import is_locked
from truegreen_core.policy.policy import Policy
from truegreen_core.workflows.paths import is_workflow_path
from truegreen_core.workflows.references import parse_call
from truegreen_core.workflows.workflow import Workflow, parse_workflow

Sources = Mapping[str, bytes]


@dataclass(frozen=True)
class Revision:
    """Its readers raise InvalidFileError for a file that is there but cannot be used."""

    definitions: Definitions
    sources: Sources

    @property
    def workflow_paths(self) -> list[str]:
        return sorted(filter(is_workflow_path, self.definitions.files))

    @property
    def policy_path(self) -> str | None:
        return next((path for path in POLICY_PATHS if path in self.definitions.files), None)

    def content(self, path: str) -> bytes | None:
        blob = self.definitions.files.get(path) or self.definitions.remote.get(path)
        if blob is None:
            return None
        if blob not in self.sources:
            cause = "The file is too large to read, or is not a regular file."
            raise InvalidFileError([Problem(path, None, cause)])
        return self.sources[blob]

    def document(self, path: str) -> Document | None:
        content = self.content(path)
        return None if content is None else load_yaml(path, content)

    def workflow(self, path: str) -> Workflow | None:
        content = self.content(path)
        return None if content is None else read_workflow(path, content)

    def called(self, caller_path: str, uses: str) -> Workflow | None:
        try:
            return self.workflow(parse_call(caller_path, uses))
        except InvalidFileError:
            # A local file is reported where it lies. A remote one is GitHub's to refuse.
            return None

    def policy(self) -> Policy:
        if self.policy_path is None and self.definitions.organisation is None:
            return Policy()
        return self.loaded_policy().policy

    def loaded_policy(self) -> LoadedPolicy:
        path = self.policy_path or POLICY_PATHS[0]
        content = self.content(path) or b""
        parent = extends_reference(path, content)
        document = self.document(str(parent)) if parent else None
        return load_with_origins(path, content, document, self.definitions.organisation)

    def locks(self, key: str) -> bool:
        baseline = self.definitions.organisation
        return baseline is not None and is_locked(key, baseline.locked)

    @property
    def stand_in(self) -> Policy:
        """What holds while the policy is broken."""
        return stand_in(self.definitions.organisation)


@dataclass(frozen=True)
class MergedRevision(Revision):
    """The head merged into the base's tip, which is where `pull_request` runs get their files."""

    ancestor: Revision
    base: Revision

    @property
    def workflow_paths(self) -> list[str]:
        return sorted({*super().workflow_paths, *self.base.workflow_paths})

    def workflow(self, path: str) -> Workflow | None:
        ancestor, base, head = (
            revision.definitions.files.get(path) for revision in (self.ancestor, self.base, self)
        )
        if base in (ancestor, head):
            return super().workflow(path) or self._remote_workflow_of_base(path)
        if head == ancestor:
            return self.base.workflow(path)
        try:
            documents = [revision.document(path) for revision in (self.ancestor, self.base, self)]
            if documents[0] and documents[1] and documents[2]:
                return parse_workflow(merge_documents(documents[0], documents[1], documents[2]))
        except InvalidFileError:
            pass  # Only the prediction failed. The head's own file is the best that is known.
        return super().workflow(path)

    def _remote_workflow_of_base(self, path: str) -> Workflow | None:
        return self.base.workflow(path) if path in self.base.definitions.remote else None


@dataclass(frozen=True)
class Revisions:
    merge_base: Revision
    base_tip: Revision
    head: Revision

    @classmethod
    def of(cls, change: Change, sources: Sources) -> "Revisions":
        commits = (change.merge_base, change.base_tip, change.head)
        return cls(*(Revision(definitions, sources) for definitions in commits))

    @property
    def merged(self) -> Revision:
        """The head itself where the base has changed no definition since they parted."""
        if self.base_tip.definitions.files == self.merge_base.definitions.files:
            return self.head
        head = self.head
        return MergedRevision(head.definitions, head.sources, self.merge_base, self.base_tip)

    def changes(self, path: str) -> bool:
        return self.merge_base.definitions.files.get(path) != self.head.definitions.files.get(path)


@lru_cache(maxsize=256)
def read_workflow(path: str, content: bytes) -> Workflow:
    return parse_workflow(load_yaml(path, content))


def policy_of(revision: Revision) -> Policy:
    try:
        return revision.policy()
    except InvalidFileError:
        return revision.stand_in
