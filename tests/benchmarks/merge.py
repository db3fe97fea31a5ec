"""What a move of the base costs in rate limit while many pull requests are open."""

from tests.benchmarks.support import judge, print_by_endpoint, running_gate
from truegreen_app.audit.bypasses import GRACE

OPEN_PULLS = 100
MOST_FOR_A_MERGE = 6


def busy_repository(gate, count):
    repository = gate.repository()
    with gate.github.webhooks.lost():
        for number in range(count):
            repository.open_pull_request({f"{number}.py": ""})
    gate.sweep()
    gate.sweep()
    return repository


def counted(gate, change):
    """The calls that use up rate limit: those that its webhooks cause, and the next sweep's."""
    calls = gate.github.calls
    gate.settle()
    first = len(calls)
    change()
    gate.advance(GRACE.total_seconds())
    middle = len(calls)
    gate.sweep()
    return [
        [call for call in part if call.status != 304 and call.caller != "app"]
        for part in (calls[first:middle], calls[middle:])
    ]


def cost_of_a_merge(gate, repository, method="squash"):
    pull = repository.open_pull_request({f"{method}.py": ""})
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    gate.sweep()
    return counted(gate, lambda: pull.merge(method))


def cost_of_a_push(gate, repository, path):
    own, sweep = counted(gate, lambda: repository.commit("main", {path: "* @acme/owners\n"}))
    return own + sweep


def main():
    with running_gate() as gate:
        gate.stop_waiting_for_the_disk()
        gate.service.settings.start_grace_seconds = 86_400  # so that no open gate's timer fires
        repository = busy_repository(gate, OPEN_PULLS)
        own, sweep = cost_of_a_merge(gate, repository)
        other = len(cost_of_a_push(gate, repository, "OWNERS"))
        owners = len(cost_of_a_push(gate, repository, ".github/CODEOWNERS"))
    print(f"Calls that use up rate limit, with {OPEN_PULLS} pull requests open")
    met = [judge(f"a merge: {len(own)}", MOST_FOR_A_MERGE, len(own) <= MOST_FOR_A_MERGE)]
    print_by_endpoint(own)
    print(f"  the next sweep, for all the merges since the last: {len(sweep)}")
    print_by_endpoint(sweep)
    figure = f"a push to .github/CODEOWNERS, with the next sweep: {owners}"
    met.append(judge(figure, f"{other}, as for another file", owners <= other))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
