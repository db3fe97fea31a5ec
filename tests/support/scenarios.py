"""What scenarios are written with: small workflow files, and the check as an author reads it."""

import json

from truegreen_core.verdict.check_run import CHECK_NAME

POLICY = ".github/truegreen.yml"
CODE = {"src/cart.py": "total = 1\n"}
MORE_CODE = {"src/cart.py": "total = 2\n"}
DOCS = {"docs/cart.md": "How the cart works.\n"}
PASS = {"test": "success"}
FAIL = {"test": "failure"}
PAST_GRACE = 301
START_A_RUN = "push a commit (an empty one will do), or close and reopen the pull request"


def workflow(file="ci.yml", /, on=("pull_request", "merge_group"), **jobs):
    """One workflow file, as `{path: text}`. By default it has the job `test`."""
    plain = {"runs-on": "ubuntu-latest", "steps": [{"run": "make"}]}
    whole = {key: job if "uses" in job else plain | job for key, job in jobs.items()}
    text = json.dumps({"on": on, "jobs": whole or {"test": plain}}, indent=2, ensure_ascii=False)
    return {f".github/workflows/{file}": text}


WEAKER = workflow(test={"steps": [{"run": "true"}]})


def matrix(**axes):
    return {"strategy": {"matrix": axes}}


def passes_published(subject):
    """How many writes on the subject's head would have let GitHub merge it."""
    return sum(
        write.get("conclusion") in ("success", "neutral", "skipped")
        for check in subject.check_history(CHECK_NAME)
        for write in check.writes
    )


def text_of(check):
    return f"{check.summary}\n\n{check.text}"


def section(check, heading):
    """The lines under one heading of the check, or nothing if it has no such heading."""
    return text_of(check).partition(f"### {heading}\n")[2].partition("### ")[0]


class Reader:
    """Each method asserts the check's state, a part of its title, and phrases of its text.

    One that expects no pass also asserts that none was published since the last look.
    """

    def __init__(self, gate):
        self._gate = gate
        self._passes = {}

    def proven(self, subject, title="Proven", *phrases):
        return self._look(subject, "success", title, phrases)

    def neutral(self, subject, title, *phrases):
        return self._look(subject, "neutral", title, phrases)

    def waiting(self, subject, title="Waiting", *phrases):
        return self._look(subject, "in_progress", title, phrases)

    def blocked(self, subject, title, *phrases):
        return self._look(subject, "failure", title, ("**Next step:**", *phrases))

    def needs_approval(self, subject, *phrases):
        return self._look(subject, "action_required", "needs approval", phrases)

    def _look(self, subject, state, title, phrases):
        check = self._gate.check(subject)
        assert check is not None, "No check was published."
        shown = f"{check.state}: {check.title}\n\n{text_of(check)}"
        assert check.state == state, shown
        assert title in check.title, shown
        for phrase in phrases:
            assert phrase in text_of(check), shown
        head, passes = (subject.repository.id, subject.head), passes_published(subject)
        if state not in ("success", "neutral"):
            assert passes == self._passes.get(head, 0), "A pass was published on the way."
        self._passes[head] = passes
        return check
