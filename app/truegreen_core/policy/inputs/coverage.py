"""Which files each check's input digest covers, and why."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from truegreen_core.policy.globs import GlobSet, could_match_inside, expand_glob, readings
from truegreen_core.policy.inputs.listing import Listing, TreeFile
from truegreen_core.policy.policy import Policy

AUTOMATION = (".github/workflows/**", ".github/actions/**")

_MEANING = 2  # rises whenever the same patterns come to cover other files
_SPECIAL = re.compile(r"[][*?\\]")


class Covered(StrEnum):
    INPUT = "input"
    DEPENDENCY = "dependency"
    AUTOMATION = "automation"
    WHOLE_TREE = "whole-tree"  # the check, or one that it depends on, lists no `inputs`
    LINKED = "linked"  # a link's target, or a submodule or link that a pattern leads into
    UNCLAIMED = "impact-confidence-low"


@dataclass(frozen=True)
class Reason:
    covered: Covered
    through: str | None = None  # the check that this one depends on


@dataclass(frozen=True)
class _Rule:
    """Covers the files that match one of `patterns` or, if `inverted`, none of them."""

    reason: Reason
    patterns: int
    inverted: bool = False

    def holds(self, matched: int) -> bool:
        return bool(matched & self.patterns) != self.inverted


class Coverage:
    """A policy's rules. A set of patterns is a bit mask, so each is matched only once."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        # Where a pattern can be read in two ways, a check covers both and claims only the literal.
        self._inputs = {
            name: [each for pattern in check.inputs for each in readings(pattern)]
            for name, check in policy.checks.items()
        }
        inputs = [pattern for patterns in self._inputs.values() for pattern in patterns]
        patterns = dict.fromkeys([*AUTOMATION, *policy.no_impact, *policy.claimed, *inputs])
        self._bits = {pattern: 1 << place for place, pattern in enumerate(patterns)}

    def why(self, check: str, path: str) -> Reason | None:
        """Why the check's digest covers this path; None if it does not."""
        matched = self._mask(pattern for pattern in self._bits if GlobSet([pattern]).matches(path))
        return next((rule.reason for rule in self._rules(check) if rule.holds(matched)), None)

    def covers_everything(self, check: str) -> bool:
        """True if no file could be left out, whatever the tree holds."""
        return any(rule.inverted and not rule.patterns for rule in self._rules(check))

    def fingerprint(self, check: str) -> str:
        """Equal for two policies only if the check covers the same files in every tree."""
        rules = sorted(
            (rule.inverted, sorted(each for each, bit in self._bits.items() if rule.patterns & bit))
            for rule in self._rules(check)
        )
        return hashlib.sha256(json.dumps([_MEANING, rules]).encode()).hexdigest()[:16]

    def masks(self, checks: Sequence[str], listing: Listing) -> list[int]:
        """For each file, a mask whose bit N says that `checks[N]` covers it."""
        rules = [(1 << n, rule) for n, check in enumerate(checks) for rule in self._rules(check)]
        matched = self._matched(listing, [rule for _, rule in rules])
        covering = {
            patterns: sum({check for check, rule in rules if rule.holds(patterns)})
            for patterns in set(matched)
        }
        return [covering[patterns] for patterns in matched]

    def entering(self, checks: Sequence[str], folder: str) -> int:
        """A mask whose bit N says that an input of `checks[N]` could lie in this folder."""
        inside = {pattern for pattern in self._bits if could_match_inside(pattern, folder)}
        if not inside:
            return 0
        return sum(
            1 << n
            for n, check in enumerate(checks)
            if not inside.isdisjoint(AUTOMATION)
            or any(not inside.isdisjoint(self._inputs[each]) for each in self._family(check))
        )

    def reasons(
        self, checks: Sequence[str], paths: Iterable[str], linked: Mapping[str, int]
    ) -> dict[str, dict[str, Reason]]:
        """`why` in bulk: for each check, those of the paths that it covers, in git's order."""
        listing = Listing(TreeFile(path, "", "") for path in paths)
        rules = {check: self._rules(check) for check in checks}
        matched = self._matched(listing, [rule for each in rules.values() for rule in each])
        reached = listing.spread(linked, [0] * len(matched))
        found = {}
        for n, (check, own) in enumerate(rules.items()):
            why = {
                patterns: next((rule.reason for rule in own if rule.holds(patterns)), None)
                for patterns in set(matched)
            }
            found[check] = {
                file.path: reason
                for file, patterns, mask in zip(listing.files, matched, reached, strict=True)
                if (reason := why[patterns] or (Reason(Covered.LINKED) if mask >> n & 1 else None))
            }
        return found

    def _matched(self, listing: Listing, rules: Sequence[_Rule]) -> list[int]:
        """For each file, the patterns of these rules that it matches."""
        matched = [0] * len(listing.files)
        for pattern, bit in self._bits.items():
            if any(rule.patterns & bit for rule in rules):
                for position in _matching(pattern, listing):
                    matched[position] |= bit
        return matched

    def _rules(self, name: str) -> list[_Rule]:
        checks, no_impact = self._policy.checks, self._mask(self._policy.no_impact)
        family = [(None if each == name else each, checks[each]) for each in self._family(name)]
        rules = [
            _Rule(
                Reason(Covered.DEPENDENCY if through else Covered.INPUT, through),
                self._mask(self._inputs[through or name]),
            )
            for through, _ in family
        ]
        rules.append(_Rule(Reason(Covered.AUTOMATION), self._mask(AUTOMATION)))
        rules.extend(
            _Rule(Reason(Covered.WHOLE_TREE, through), no_impact, inverted=True)
            for through, check in family
            if not check.inputs
        )
        claimed = no_impact | self._mask(self._claims(name))
        return [*rules, _Rule(Reason(Covered.UNCLAIMED), claimed, inverted=True)]

    def _family(self, name: str) -> list[str]:
        """The check, then all that it depends on, nearest first."""
        family = [name]
        for member in family:
            family.extend(
                each for each in self._policy.checks[member].depends_on if each not in family
            )
        return family

    def _claims(self, name: str) -> Iterator[str]:
        yield from self._policy.claimed
        kind = self._policy.checks[name].kind
        for other, check in self._policy.checks.items():
            if check.kind is kind and other not in self._policy.added_checks:
                yield from check.inputs

    def _mask(self, patterns: Iterable[str]) -> int:
        return sum({self._bits[pattern] for pattern in patterns})


def _matching(pattern: str, listing: Listing) -> Iterator[int]:
    """The positions of the matching files. Only those with the literal start and end are tried."""
    files = listing.files
    for glob in expand_glob(pattern):
        start, end = (_SPECIAL.split(glob)[place] for place in (0, -1))
        candidates = listing.starting_with(start)
        if glob == "**" or (start.endswith("/") and glob == f"{start}**"):
            yield from candidates
        elif glob == start:
            yield from (each for each in candidates[:1] if files[each].path == glob)
        else:
            # A `**/` may stand for no folder at all, and then its slash is not in the path.
            end = end.lstrip("/")
            likely = [each for each in candidates if files[each].path.endswith(end)]
            matches = GlobSet([pattern]).matches
            yield from (each for each in likely if matches(files[each].path))
