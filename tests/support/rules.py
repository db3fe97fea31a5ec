"""The part of `service.Gate` that a rule's scenario uses, with no service and no database."""

import itertools
from types import SimpleNamespace

from truegreen_core.gates.merge.decide import decide
from truegreen_core.verdict.check_run import render_check_run

_owners = itertools.count(1)


class RulesOnly:
    def __init__(self, bench):
        self.github = bench.github
        self._bench = bench
        self._repositories = []
        self._watches = {}

    def repository(self, files, **options):
        repository = self.github.create_repository(f"org-{next(_owners)}/project", files, **options)
        self._repositories.append(repository)
        return repository

    def settle(self):
        """Notes each new head, whose grace period starts now."""
        for repository in self._repositories:
            for pull in repository.pulls.values():
                if _key(pull) not in self._watches:
                    self._watches[_key(pull)] = self._bench.watch(pull)

    sweep = settle

    def advance(self, seconds):
        self.settle()
        self.github.clock.advance(seconds)

    def check(self, pull):
        """What the service would publish now."""
        self.settle()
        content = render_check_run(decide(self._watches[_key(pull)].gather().facts))
        return SimpleNamespace(state=content.conclusion or content.status, **dict(content))


def _key(pull):
    return pull.repository.id, pull.number, pull.head
