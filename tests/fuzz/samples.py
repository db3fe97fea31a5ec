"""Sound inputs for the fuzzers to start from, and words for them to splice in."""

from tests.support import report_samples, runner_output
from tests.support.receipts import receipt
from truegreen_core.exchange.submission import JobClaim, ReuseClaim, Submission
from truegreen_core.receipts.test_set import TestSet

EXPRESSIONS = [
    "github.event_name == 'pull_request' && !cancelled() || vars.A != ''",
    '${{ contains(fromJSON(\'["a", 1, {"b": null}]\'), vars.A) }}',
    "a ${{ format('{0}-{{1}}-{1}', matrix.os, vars.A) }} b ${{ matrix.list.*.b }}",
    "startsWith(toJSON(matrix), '{') && endsWith(join(matrix.list, ', '), 'it''s')",
    "(0x1F >= -2.5e3) == matrix['list'][0] && fromJSON(vars.A)[0] < matrix.n",
    "case(vars.A == 1, 'x', always(), hashFiles('**/a'), null)",
]
PATTERNS = ["**/docs/*.md\0a/docs/b.md", "v[0-9]+.[a-z]?\\*\0v12.*", "!releases/**-x\0releases/a"]
GLOBS = ["src/**/*.{py,pyi}\0src/a/b.py", "[!a-c]?/\\*{1..3}\0d1/*2", "./[[:alpha:]]/\0a/b"]
YAML = [
    "%YAML 1.2\n---\na: &x [1, 0o7, 0x1f, 1e3, .inf, ~, {b: !!str 3}]\nc: *x\n<<: {d: 1}\n",
    "a: |+\n  text\n\nb: >-\n  folded\n? c\n: \"\\u00e9\\x41\\U0001F600\"\nd: 'it''s' # note\n",
]
POLICIES = [
    """\
version: 1
mode: report
workflows: {ignore: [labeler.yml, "ci.yml:night*"], must-run: ["ci.yml:test"]}
external: [{name: coverage, app: 254}]
no-impact: ["docs/**"]
checks:
  unit:
    run: pytest
    report: report.xml
    inputs: ["src/**"]
    depends-on: [build]
    accept: [ci, local]
    variants: [linux]
    timeout: 1h 30m
    max-age: 2d
    min-tests: 3
    working-directory: a/b
    env: [CI]
  build: {run: make, kind: build, cost: broad, workflow: ci.yml, requires: {tools: [make]}}
gates: {merge: [unit]}
""",
    "extends: acme/.github\ntests: none\ndefinition-changes: report\nscratch: [.cache/**]\n",
]
WORKFLOWS = [
    """\
on: {pull_request: {branches: [main, "!x"], paths: ["src/**"], types: [opened]}, push: }
jobs:
  build: {runs-on: x, if: "!cancelled()", steps: [{uses: a/b@v1, with: {n: 1}}]}
  test:
    needs: [build]
    name: t ${{ matrix.os }} ${{ vars.A }}
    continue-on-error: ${{ matrix.n == 2 }}
    strategy:
      matrix: {os: [a, {b: 1}], n: [1, 2.10], include: [{os: c}], exclude: [{n: 1, os: a}]}
""",
    """\
on: [push]
jobs:
  call: {uses: ./.github/workflows/b.yml, with: {list: '["a", 2]', deep: true}}
\0on: {workflow_call: {inputs: {list: {type: string}, deep: {type: boolean, default: false}}}}
jobs:
  inner: {if: inputs.deep, strategy: {matrix: {x: "${{ fromJSON(inputs.list) }}"}}}
""",
]
REPORTS = [text for text, _ in report_samples.REPORTS.values()]
SUMMARIES = [f"{each.command}\0{each.out}\0{each.err}" for each in runner_output.SAMPLES.values()]
COMMANDS = [
    "A=1 env -u B timeout 60 uv run --with x python3 -X dev -m pytest > out 2>&1 | tail -n 3",
    "(cd web && npm ci; npx --yes npm run test) || bash -lc 'cd ..; \"py\"test' # note",
    "cat <<-'END'\n\tpytest\n\tEND\nif true; then echo $(pytest) `pytest` \\\n $'a\\n'; fi &",
]
COMMENTS = [
    "/truegreen approve\r\n> /truegreen run unit\n\n```\n/truegreen override x\n```",
    '- a\n\n/truegreen require "A property" why\n<!--\n/truegreen run\n-->\n`a\n/truegreen b`',
]
_JOB = JobClaim(repository_id=1, run_id=2, run_attempt=1, check_run_id=3, key="test")
_FAILED = receipt(outcome="fail", returncode=1, tests=TestSet(failed=1, failing=["a::b"]))
_REUSE = ReuseClaim(check="unit", variant="test", original="2" * 32, commit="c" * 40)
SUBMISSIONS = [
    Submission(job=_JOB, receipts=[receipt()], reuses=[_REUSE]).model_dump_json(),
    Submission(job=_JOB, receipts=[_FAILED]).model_dump_json(),
]

# What has broken parsers before: limits of numbers and depth, and text that is not quite text.
SPLINTERS = [
    *(b"\x00", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1b[", b"\r", b"\n", b"\\", b"'", b'"', b"-1"),
    *(b"\\ud800", b"\\u0000", b"\\UFFFFFFFF", b"1e999", b".nan", b"${{", b"}}", b"0001", b"9999"),
    *(text.encode() for text in "²٣İß\u2028\x85"),
    *(b"9" * 30, b"9" * 400, b"9" * 4_400, b"[" * 1_100, b"(" * 1_100, b"{" * 1_100, b"!" * 1_100),
]
