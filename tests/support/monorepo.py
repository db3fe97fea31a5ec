"""A checkout with three packages, two of which depend on a shared contract."""

import json

from tests.support.repository import POLICY, Checkout

CHECKS = {
    "contract": {"inputs": ["contract/**"]},
    "api": {"inputs": ["api/**"], "depends-on": ["contract"], "proves": ["Rejects expired tokens"]},
    "web": {"inputs": ["web/**"], "depends-on": ["contract"]},
    "cli": {"inputs": ["cli/**"]},
    "full": {"cost": "broad"},
}
FILES = {f"{folder}/{name}": "0" for folder in ("contract", "api", "web", "cli") for name in "ab"}


def policy_text(checks=None, **top):
    """`checks` adds keys to a check, or removes it with None. BREAK=NAME makes that one fail."""
    checks = checks or {}
    written = {
        name: {"run": f'test "$BREAK" != {name}', "kind": "lint"}
        | CHECKS.get(name, {})
        | checks.get(name, {})
        for name in CHECKS | checks
        if checks.get(name, {}) is not None
    }
    return json.dumps({"no-impact": ["docs/**"], "checks": written, **top})


class Monorepo(Checkout):
    @classmethod
    def on_branch(cls, root, checks=None, **top):
        checkout = cls.create(root, {POLICY: policy_text(checks, **top), **FILES})
        checkout.git("switch", "--quiet", "--create", "topic")
        return checkout

    def ran(self, *words, **variables):
        """The exit code of `run`, and the checks that it executed."""
        answer = self.truegreen("run", "--json", *words, **variables)
        return answer.code, [receipt["check"] for receipt in answer.json["receipts"]]

    def plan(self, *words, **variables):
        answer = self.truegreen("plan", "--json", *words, **variables)
        return {entry["check"]: entry for entry in answer.json["checks"]}

    def required(self, *words, **variables):
        states = {name: entry["state"] for name, entry in self.plan(*words, **variables).items()}
        return {name: state for name, state in states.items() if state != "not_required"}

    def gate(self, stage, *words, **variables):
        answer = self.truegreen("gate", stage, "--json", *words, **variables)
        return answer.code, answer.json["verdict"]

    def events(self, event_type):
        entries = self.truegreen("log", "--json").json["entries"]
        return [entry["event"] for entry in entries if entry["event"]["type"] == event_type]
