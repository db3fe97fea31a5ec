"""Finds jobs that an edit gives the same name. GitHub tells a run's jobs apart by name alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from truegreen_core.documents.yaml import Document
from truegreen_core.errors import InvalidFileError
from truegreen_core.workflows.expected import ExpectedJob, expand
from truegreen_core.workflows.names import JobName
from truegreen_core.workflows.workflow import parse_workflow

# With more names than this in a workflow, those with unknown parts are compared as text only.
_MOST_NAMES_MATCHED = 500


@dataclass(frozen=True)
class _Names:
    """The names of one job's legs, and those of them that have unknown parts."""

    texts: frozenset[str] = frozenset()
    patterns: frozenset[JobName] = frozenset()

    def meet(self, other: "_Names") -> bool:
        return not self.texts.isdisjoint(other.texts) or self._match(other) or other._match(self)

    def _match(self, other: "_Names") -> bool:
        return any(pattern.matches(text) for pattern in self.patterns for text in other.texts)


def new_namesakes(before: Document, after: Document) -> Iterator[tuple[str, str]]:
    """Each new or edited job that now shares a name with a job that was there, and that job."""
    old, new = _names_by_job(before), _names_by_job(after)
    kept = [key for key in new if key in old]
    for key, names in new.items():
        earlier = old.get(key, _Names())
        if names == earlier:
            continue
        for other in kept:
            if other != key and names.meet(new[other]) and not earlier.meet(old[other]):
                yield key, other
                break


def _names_by_job(document: Document) -> dict[str, _Names]:
    try:
        jobs = expand(parse_workflow(document), {}, lambda _path, _uses: None)
    except InvalidFileError:
        # A broken workflow has no jobs to confuse, and blocks by itself.
        return {}
    are_few = sum(len(job.legs) + len(job.optional_legs) for job in jobs) <= _MOST_NAMES_MATCHED
    return {job.key: _names(job, with_patterns=are_few) for job in jobs}


def _names(job: ExpectedJob, *, with_patterns: bool) -> _Names:
    # A name that is unknown from start to end would match every job.
    names = [leg.name for leg in (*job.legs, *job.optional_legs) if leg.name.text.strip("* /")]
    patterns = frozenset(name for name in names if with_patterns and not name.exact)
    return _Names(frozenset(name.text for name in names), patterns)
