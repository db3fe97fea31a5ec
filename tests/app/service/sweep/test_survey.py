"""What reading the fleet's rules may spend of the rate limit."""

import pytest

from truegreen_app.service.sweep import survey
from truegreen_app.store.subjects.repositories import RepositoryRow


@pytest.mark.parametrize(("remaining", "read"), [(5000, 4), (survey.KEPT_FOR_VERDICTS, 2)])
def test_reading_ahead_stops_before_verdicts_lack_calls(gate, monkeypatch, remaining, read):
    monkeypatch.setattr(survey, "READINGS_AT_ONCE", survey.FIRST_READING)
    names = (f"survey{remaining}/{name}" for name in "abcd")
    repositories = [gate.github.create_repository(name, {"a.py": ""}) for name in names]
    gate.settle()
    with gate.service.database.reading() as session:
        rows = [session.get_one(RepositoryRow, each.id) for each in repositories]
    budget = gate.github.budget(repositories[0].installation)
    budget.used = budget.limit - remaining
    gate.github.calls.clear()

    survey.ask_for_surveys(gate.service.context, rows)
    gate.settle()

    assert len(gate.github.calls.matching("/rules/branches/")) == read
