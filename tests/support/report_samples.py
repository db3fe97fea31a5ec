"""Small reports, one for each format and trap, with the reading that each must get."""

import json


def suite(cases, header=""):
    return f"<testsuite {header}>{cases}</testsuite>"


def case(name="a", inner="", attributes='classname="c"'):
    return f'<testcase name="{name}" {attributes}>{inner}</testcase>'


def trx(*outcomes, summary="Completed"):
    results = "".join(f'<UnitTestResult testName="t" outcome="{each}"/>' for each in outcomes)
    return (
        f'<TestRun xmlns="urn:trx"><Results>{results}</Results>'
        f'<ResultSummary outcome="{summary}"/></TestRun>'
    )


def trx_rows(parent, *rows):
    inner = "".join(f'<UnitTestResult outcome="{each}"/>' for each in rows)
    return (
        f'<TestRun><UnitTestResult outcome="{parent}"><InnerResults>{inner}</InnerResults>'
        "</UnitTestResult></TestRun>"
    )


def ctrf(*statuses, **summary):
    tests = [{"name": "t", "status": status} for status in statuses]
    return json.dumps({"results": {"summary": summary, "tests": tests}})


def ctest(status, value=""):
    return f'<Test Status="{status}"><Name>t</Name><Results><Value>{value}</Value></Results></Test>'


PASSING = suite(case())
ONE = (1, 0, 0, 0)
UNEXPLAINED = ("fail", *ONE)
NODE = 'classname="test"'

REPORTS = {
    "junit, worst result wins": (
        suite(case() + case("b", "<skipped/><failure/>") + case("c", "<error/><failure/>")),
        ("fail", 1, 1, 1, 0),
    ),
    "junit, nested with wrong totals": (suite(suite(case(), 'tests="9"'), 'tests="7"'), ONE),
    "junit, skipped by status": (suite(case(attributes='status="disabled"')), "zero"),
    "junit, failed by status": (suite(case(attributes='status="fail"')), ("fail", 0, 1, 0, 0)),
    "junit, flaky": (suite(case(inner="<flakyFailure/>"), 'tests="2" failures="1"'), ONE),
    "junit, header fails": (suite(case(), 'failures="1"'), UNEXPLAINED),
    "junit, suite fails": (suite(case() + "<error/>"), UNEXPLAINED),
    "junit, header without cases": (suite("", 'tests="6"'), "uncounted"),
    "junit, empty": ('<testsuites tests="0"/>', "zero"),
    "junit, passes under tests=0": (suite(case(), 'tests="0"'), "zero"),
    "junit, surefire's nested classes": (
        suite(case() + case("b"), 'name="A" tests="0"'),
        (2, 0, 0, 0),
    ),
    "junit, pytest only set up": (
        suite(case(), 'name="mine" errors="0" failures="0" skipped="0" tests="0"'),
        "zero",
    ),
    "junit, empty name": (suite('<testcase name=""/>', 'tests="1"'), ONE),
    "junit, control codes": (
        suite(case("a&#x1b;", "<system-out>&#27;[32mok&#0;\x1b[0m&#10;</system-out>")),
        ONE,
    ),
    "junit, nameless case": (suite(case() + "<testcase/>"), "uncounted"),
    "junit, summary in captured output": (
        suite(case(inner="<skipped/><system-out>2 passed in 1s</system-out>")),
        "zero",
    ),
    "junit, ctest program missing": (
        suite(case() + case("b", '<skipped message="Unable to find executable"/>')),
        ("fail", 1, 0, 0, 1),
    ),
    "junit, node file": (f"<testsuites>{case('x.test.js', '', NODE)}</testsuites>", "zero"),
    "junit, node empty suite": (
        f"<testsuites>{case('s', '', NODE)}<!-- pass 0 --></testsuites>",
        "zero",
    ),
    "junit, go parent": (suite(case("TestA") + case("TestA/b", "<skipped/>")), "zero"),
    "trx": (trx("Passed", "Failed", "Timeout", "NotExecuted"), ("fail", 1, 1, 1, 1)),
    "trx, aborted": (trx("Passed", summary="Aborted"), UNEXPLAINED),
    "trx, data rows": (trx_rows("Passed", "Passed", "Passed"), (2, 0, 0, 0)),
    "trx, data rows all skipped": (trx_rows("Passed", "NotExecuted"), "zero"),
    "trx, only the rows' parent fails": (trx_rows("Failed", "Passed"), UNEXPLAINED),
    "trx, empty": (trx(), "zero"),
    "nunit 3": (
        '<test-run><test-case result="Passed"/><test-case result="Failed" label="Error"/>'
        '<test-case result="Inconclusive"/></test-run>',
        ("fail", 1, 0, 1, 1),
    ),
    "nunit 3, teardown fails": (
        '<test-run><test-suite result="Failed"><test-case result="Passed"/>'
        "</test-suite></test-run>",
        UNEXPLAINED,
    ),
    "nunit 2": (
        '<test-results><test-case executed="True" success="True"/>'
        '<test-case executed="False"/></test-results>',
        (1, 0, 0, 1),
    ),
    "xunit": (
        '<assemblies><assembly><test result="Pass"/><test result="Skip"/></assembly></assemblies>',
        (1, 0, 0, 1),
    ),
    "xunit, cleanup fails": ('<assembly errors="1"><test result="Pass"/></assembly>', UNEXPLAINED),
    "ctest": (
        f"<Site><TestList><Test>t</Test></TestList>{ctest('passed')}{ctest('notrun')}</Site>",
        (1, 0, 0, 1),
    ),
    "ctest, program missing": (
        f"<Site>{ctest('notrun', 'Unable to find executable')}</Site>",
        ("fail", 0, 0, 0, 1),
    ),
    "ctrf": (ctrf("passed", "pending", "other"), (1, 0, 0, 2)),
    "ctrf, summary fails": (ctrf("passed", failed=1), UNEXPLAINED),
    "tap": ("1..3\nok 1 - a \\# skip\nnot ok 2 # TODO\nok 3 # skipped\n", (1, 0, 0, 2)),
    "tap, coloured": ("1..1\n\x1b[31mnot ok\x1b[0m\t1\n", ("fail", 0, 1, 0, 0)),
    "tap, bail out": ("1..2\nok 1\nBail out! no database\n", UNEXPLAINED),
    "tap, fewer than planned": ("1..2\nok 1\n", UNEXPLAINED),
    "tap, no plan": ("ok 1\n", "uncounted"),
    "tap, all skipped": ("1..0 # SKIP\n", "zero"),
    "tap, subtests skipped": ("    ok 1 # SKIP\n    1..1\nok 1 - parent\n1..1\n", "zero"),
    "tap, diagnostics": ("ok 1\n  ---\n  log: |\n    not ok 2\n  ...\n1..1\n", ONE),
    "tap, node file": ("ok 1 - /w/a.js\n  ---\n  duration_ms: 1\n  ...\n1..1\n", "zero"),
}
