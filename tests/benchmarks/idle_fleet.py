"""What an idle installation of 10,000 repositories spends of its rate limit, in simulated time.

python -m tests.benchmarks.idle_fleet [--repositories 10000] [--sweeps 60]

Ten repositories have open pull requests. The others are copies of one that has none, each with its
own address and ETags. They were last swept at times spread over a day.
"""

import argparse
import copy

from sqlmodel import SQLModel, select, update

from tests.benchmarks.idle_sweep import SWEEP_SECONDS, SWEEPS_AN_HOUR, IdleInstallation
from tests.benchmarks.support import judge, print_by_endpoint, running_gate
from truegreen_app.service.sweep.pace import DAY
from truegreen_app.store.background.sweeps import AllowanceRow, SweepRow
from truegreen_app.store.subjects.repositories import RepositoryRow

MOST_CALLS_AN_HOUR = 2500
WITH_PULLS = 10
LARGEST_LIMIT = 12_500


class _Repositories(list):
    """The simulator asks of each repository in a list whether its installation holds it."""

    def __init__(self, repositories):
        super().__init__(repositories)
        self._ids = {each.id for each in self}

    def __contains__(self, repository):
        return repository.id in self._ids


class IdleFleet(IdleInstallation):
    def __init__(self, gate, size, with_pulls=WITH_PULLS):
        super().__init__(gate, pulls=2 * with_pulls, repositories=with_pulls)
        github = gate.github
        model = github.create_repository("idle/dormant")
        github.clock.advance(30 * DAY)
        gate.sweep()
        installation = model.installation
        self.copies = [_copy(model, number) for number in range(size - with_pulls - 1)]
        installation.repositories = _Repositories([*installation.repositories, *self.copies])
        self.budget = github.budget(installation)
        self.budget.limit = LARGEST_LIMIT
        with gate.service.database.writing() as session:
            _copy_rows(session, model, self.copies, github.clock.now().timestamp())
            # Nothing is saved up: the hour that follows is like any other.
            session.exec(update(AllowanceRow).values(calls=0))


def _copy(model, number):
    github, made = model.github, copy.copy(model)
    made.id, made.name = github.next_id(), f"dormant-{number}"
    github.repositories[made.id], github.repository_ids[made.full_name] = made, made.id
    return made


def _copy_rows(session, model, copies, now):
    connection = session.connection()
    row = session.get_one(RepositoryRow, model.id).model_dump()
    rows = [row | {"id": each.id, "full_name": each.full_name} for each in copies]
    connection.execute(RepositoryRow.__table__.insert(), rows)
    for table in SQLModel.metadata.sorted_tables:
        if "repository_id" not in table.c or not table.c.repository_id.primary_key:
            continue
        query = select(*table.c).where(table.c.repository_id == model.id)
        for row in connection.execute(query).mappings().all():
            rows = [{**row, "repository_id": each.id} for each in copies]
            if table is SweepRow.__table__:
                for place, each in enumerate(rows):
                    each["swept_at"] = now - DAY * place / len(rows)
            connection.execute(table.insert(), rows)


def swept(costs):
    """The names of the repositories whose runs were listed, once for each time."""
    lists = (call for cost in costs for call in cost.calls.matching("/actions/runs$"))
    return [call.path.split("/")[3] for call in lists if "head_sha" not in call.query]


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--repositories", type=int, default=10_000)
    parser.add_argument("--sweeps", type=int, default=SWEEPS_AN_HOUR, help="fewer are scaled up")
    options = parser.parse_args()
    with running_gate() as gate:
        gate.stop_waiting_for_the_disk()
        gate.service.settings.sweep_seconds = SWEEP_SECONDS
        gate.service._timers.stop()  # sweeps go by the simulated clock alone
        fleet = IdleFleet(gate, options.repositories)
        fleet.forget_replies()
        costs = [fleet.sweep() for _ in range(options.sweeps)]
    hours = options.sweeps / SWEEPS_AN_HOUR
    spent = [call for cost in costs for call in cost.spent]
    calls, reached = sum(len(cost.calls) for cost in costs), len(set(swept(costs))) / hours
    print(f"{options.repositories:,} idle repositories, {options.sweeps} sweeps, with a new token")
    print(f"  {calls / hours:,.0f} calls an hour, for {reached:,.0f} repositories")
    print(f"  at that pace each is swept once in {options.repositories / reached:.0f} hours")
    print_by_endpoint(spent)
    hourly = len(spent) / hours
    figure = f"{hourly:,.0f} counted calls an hour"
    return 0 if judge(figure, f"{MOST_CALLS_AN_HOUR:,}", hourly <= MOST_CALLS_AN_HOUR) else 1


if __name__ == "__main__":
    raise SystemExit(main())
