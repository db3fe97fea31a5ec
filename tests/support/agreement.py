"""Compares `truegreen-app check` with the App, on the pull requests that a scenario leaves."""

from contextlib import closing

from truegreen_app.admin.trial.judge import Trial
from truegreen_app.admin.trial.judgement import answer_of
from truegreen_app.admin.trial.reader import Reader
from truegreen_app.github.users import UserClient
from truegreen_app.store.gates.verdicts import latest_verdict, load_facts
from truegreen_core.facts.evidence import Trust


def assert_check_agrees(gate, cache):
    gate.github.faults.clear()
    gate.github.thaw()
    if any(_disagreements(gate, cache)):
        # The scenario may have left the App behind GitHub, or waiting for its rate limit.
        gate.advance(3600)
        gate.sweep()
        left = list(_disagreements(gate, cache))
        assert not left, left


def _disagreements(gate, cache):
    """The App's published check is hidden from `check`, unless nothing else could tell it."""
    github = gate.github
    token = github.user_token("admin", personal=True)
    installed = [repo for repo in github.repositories.values() if repo.installation]
    for pull in [pull for repo in installed for pull in repo.pulls.values() if pull.is_open]:
        with gate.service.database.reading() as session:
            row = latest_verdict(session, pull.repository.id, pull.head)
            facts = row and load_facts(session, row)
        if not facts:  # the App could not read GitHub, and has said only that
            continue
        with closing(Reader(github.api_url, token, cache)) as reader:
            described = UserClient(reader.session).repository(pull.repository.full_name)
            grace = gate.service.settings.start_grace_seconds
            trial = Trial(reader, described, grace, has_app=_only_the_app_knows(facts, pull))
            judged = trial.judge(trial.client.landings.pull(pull.number))
        is_explained = judged.answer == "unknown" and judged.unseen
        if judged.answer != answer_of(row.verdict.state) and not is_explained:
            yield f"#{pull.number}: the App says {row.verdict.title!r}, check {judged.title!r}"


def _only_the_app_knows(facts, simulated):
    """Whether these facts hold something of which GitHub shows no trace but the App's check."""
    pulls = [each for each in facts.subjects if each.kind == "pull_request"]
    runs = [*facts.runs, *(push.run for pull in pulls for push in pull.earlier_push_runs)]
    announced = any(pull.draft_toggled_at or pull.base_changed_at for pull in pulls)
    return (
        (announced and not simulated.events)  # by a webhook, and the timeline lacks it
        or any(run.id not in simulated.repository.actions.runs for run in runs)
        or any(each.via == "button" for pull in pulls for each in pull.approvals)
        or any(e.trust is Trust.LOCAL or e.head_sha != facts.head_sha for e in facts.evidence)
    )
