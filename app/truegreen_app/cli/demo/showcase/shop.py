"""The files of the sample repositories."""

from truegreen_app.cli.demo.samples import CI_PATH, DOCS, DOCS_PATH
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.policy import DEFAULT_PATH

CI = """\
on: pull_request
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: make lint}]
  backend:
    runs-on: ubuntu-latest
    steps: [{uses: example/truegreen@v1, with: {check: unit}}]
  storefront:
    runs-on: ubuntu-latest
    steps: [{uses: example/truegreen@v1, with: {check: web}}]
  preview:
    if: startsWith(github.head_ref, 'preview/')
    runs-on: ubuntu-latest
    steps: [{run: make preview}]
"""
PAYMENTS = """\
on: workflow_dispatch
jobs:
  payments:
    runs-on: ubuntu-latest
    steps: [{uses: example/truegreen@v1, with: {check: payments}}]
"""
LABELS = """\
on: pull_request
jobs:
  label:
    runs-on: ubuntu-latest
    steps: [{uses: actions/labeler@v5}]
"""
_LINT_MAY_FAIL = CI.replace("  lint:\n", "  lint:\n    continue-on-error: true\n")
LAX_CI = {
    CI_PATH: _LINT_MAY_FAIL.replace(
        "on: pull_request", "on: {pull_request: {paths-ignore: [web/**]}}"
    )
}
ORGANISATION = {ORGANISATION_PATH: "defaults: {lost-tests: approve}\nlocked: [lost-tests]\n"}
POLICY = """\
no-impact: ["docs/**"]
checks:
  unit:
    run: pytest tests/unit
    inputs: ["shop/**", "tests/unit/**"]
    proves: [Totals and taxes add up]
  web:
    run: npm test
    inputs: ["web/**"]
    proves: [The storefront renders]
  payments:
    run: pytest tests/payments
    inputs: ["shop/**"]
    cost: broad
    workflow: payments.yml
    proves: [A declined card charges nothing]
gates:
  merge: [unit, web]
"""
COUPON_TESTS = "tests/unit/test_coupons.py"
SHOP = {
    CI_PATH: CI,
    ".github/workflows/payments.yml": PAYMENTS,
    ".github/workflows/labels.yml": LABELS,
    DEFAULT_PATH: f"mode: report\n{POLICY}",
    "shop/cart.py": "",
    COUPON_TESTS: "",
    "web/cart.js": "",
}
HANDBOOK = {DOCS_PATH: DOCS, DEFAULT_PATH: "tests: none\n", "docs/index.md": "# Handbook\n"}


def edit(path: str, lines: int) -> dict[str, str]:
    return {path: "".join(f"line {number} of {path}\n" for number in range(lines))}
