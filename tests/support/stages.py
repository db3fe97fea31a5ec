"""Repositories with checks that can be released and deployed, and runs that prove them."""

import httpx

from tests.support.scenarios import POLICY, text_of, workflow
from tests.support.submissions import receipt_of, run_check, submission, upload
from truegreen_core.exchange.gates import JOB_VERDICT_ROUTE
from truegreen_core.verdict.check_run import RELEASE_CHECK_NAME

ACTION = "acme/truegreen@v1"
UNIT = {"steps": [{"uses": ACTION, "with": {"check": "unit"}}]}
WAIT = {"steps": [{"uses": ACTION, "with": {"mode": "wait", "stage": "release"}}]}
CI = workflow(on=["pull_request", "merge_group", "workflow_dispatch"], test=UNIT)
RELEASE = workflow("release.yml", on={"push": {"tags": ["v*"]}}, test=UNIT, gate=WAIT)
_http = httpx.Client(trust_env=False, timeout=30)


def policy(unit="", more="", gates="merge: [unit]"):
    checks = f'  unit: {{run: pytest, inputs: ["src/**"], {unit}}}\n{more}'
    return {POLICY: f'no-impact: ["docs/**"]\nchecks:\n{checks}\ngates: {{{gates}}}\n'}


def files(*changes):
    base = CI | RELEASE | policy() | {"src/cart.py": "total = 0\n"}
    return {path: text for each in (base, *changes) for path, text in each.items()}


def merge_proven(gate, repository, change=None):
    """Lands a pull request whose run proved `unit`, and returns that receipt."""
    pull = repository.open_pull_request(change or {"src/cart.py": "total = 1\n"})
    receipt = run_check(pull)
    gate.settle()
    pull.merge("squash")
    gate.settle()
    return receipt


def finish_with(job, outcome="pass", check="unit"):
    """The job is green whatever its receipt says, as under `continue-on-error`."""
    upload(job, submission(job, receipt_of(job, outcome, check=check)))
    job.finish("success")
    return job.run


def run_on(repository, ref, outcome="pass", file="release.yml", **options):
    job = repository.start_run(file, ["test"], ref=ref, **options).job("test")
    return finish_with(job, outcome).finish()


def release_check(gate, repository, ref, state, *phrases):
    gate.settle()
    check = repository.check(ref, RELEASE_CHECK_NAME)
    assert check is not None, "No release check was published."
    shown = f"{check.state}: {check.title}\n\n{text_of(check)}"
    assert check.state == state, shown
    assert all(phrase in shown for phrase in phrases), shown
    return check


def ever_passed(repository, ref):
    checks = repository.check_history(ref, RELEASE_CHECK_NAME)
    return any(w.get("conclusion") in ("success", "neutral") for c in checks for w in c.writes)


def get(gate, path, token, /, **query):
    return _http.get(gate.url + path, params=query, headers={"Authorization": f"Bearer {token}"})


def ask(gate, job, name, **query):
    """Polls as a waiting job does: the first call may only start the evaluation."""
    for _ in range(2):
        gate.settle()
        token = gate.github.oidc.token(job, gate.url)
        reply = get(gate, JOB_VERDICT_ROUTE, token, gate=name, **query)
    return reply.json()
