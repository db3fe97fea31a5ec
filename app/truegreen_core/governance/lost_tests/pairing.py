"""Which receipts of the head and of the base can be compared, like with like."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import islice

from truegreen_core.facts.evidence import Evidence
from truegreen_core.governance.lost_tests.difference import EXECUTED
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.test_names import Ending, Listing

Family = tuple[str, ...]  # one check, or one command of one workflow
Leg = tuple[str, str]  # a variant, and for an ad hoc command its text
Legs = Mapping[Leg, Evidence]

_NUMBER = re.compile(r"\d+")
_SHARDED = re.compile(r"(?i)shard|partition|--splits|--test-group")
# What these run depends on the change, so no two runs are alike.
_SELECTIVE = re.compile(
    r"--(?:changed|onlyChanged|lastCommit|findRelatedTests|testmon|picked|since|affected)"
    r"|\b(?:vitest related|nx affected|git diff)\b|--filter\W*\[\w"
)
_SAMPLE = 20


def family_of(evidence: Evidence) -> Family:
    receipt = evidence.receipt
    if receipt.check:
        return (receipt.check,)
    workflow = evidence.producer.workflow if evidence.producer else ""
    # The legs of a matrix differ in their shard or their version.
    return workflow, receipt.working_directory, _NUMBER.sub("0", receipt.command)


def leg_of(evidence: Evidence) -> Leg:
    receipt = evidence.receipt
    return receipt.variant, "" if receipt.check else receipt.command


def counts_tests(evidence: Evidence) -> bool:
    receipt = evidence.receipt
    return receipt.kind is CheckKind.TEST and receipt.tests is not None and not evidence.deployment


def by_family(evidence: Iterable[Evidence]) -> dict[Family, dict[Leg, Evidence]]:
    """The latest of each leg."""
    found: dict[Family, dict[Leg, Evidence]] = {}
    in_order = sorted(evidence, key=lambda each: (each.receipt.started_at, each.receipt.id))
    for each in filter(counts_tests, in_order):
        found.setdefault(family_of(each), {})[leg_of(each)] = each
    return {family: dict(sorted(legs.items())) for family, legs in sorted(found.items())}


def is_selective(evidence: Evidence) -> bool:
    return bool(_SELECTIVE.search(_selection(evidence)))


def is_split(legs: Legs, listing: Callable[[Evidence], Listing]) -> bool:
    """Whether the legs share the tests out, so that a test can move from one to another."""
    if any(_SHARDED.search(f"{e.receipt.variant} {_selection(e)}") for e in legs.values()):
        return True
    first, *others = map(listing, legs.values())
    if not others or not all(each.blocks.keys() - {""} or each.is_named for each in others):
        return False
    sample = list(islice(first.each(*EXECUTED), _SAMPLE))
    return any(2 * _held(other, sample) <= len(sample) for other in others)


def paired_legs(head: Legs, base: Legs) -> Iterator[tuple[Leg, Leg]]:
    """The same variant, else the nearest of those that it replaces. An added one has no partner."""
    replaced = [leg for leg in base if leg not in head]
    for leg in head:
        if leg in base:
            yield leg, leg
        elif replaced:
            yield leg, _nearest(leg, replaced)


def _nearest(leg: Leg, others: list[Leg]) -> Leg:
    return max(others, key=lambda other: SequenceMatcher(None, leg[0], other[0]).ratio())


def _held(listing: Listing, tests: list[tuple[str, str]]) -> int:
    files = {file: listing.tests(file, *Ending) for file in {file for file, _ in tests}}
    return sum(name in files[file] for file, name in tests)


def _selection(evidence: Evidence) -> str:
    tests = evidence.receipt.tests
    return f"{evidence.receipt.command} {tests.filter or '' if tests else ''}"
