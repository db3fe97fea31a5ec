"""The expression language over known and unknown values."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import UNKNOWN, Known, Truth, Unknown, truth_of

CONTEXT = {
    "github": {
        "ref": "refs/heads/main",
        "head_ref": None,
        "event": {"labels": [Known(name="bug"), Known(name="Full Build"), Known()]},
    },
    "matrix": Known({"python-version": 3.10, "os": "linux"}),
    "needs": Known(a={"result": "success"}, b={"result": UNKNOWN}),
}
PASSING = {"success": Truth.TRUE, "failure": Truth.FALSE, "cancelled": Truth.FALSE}


def value(source, context=CONTEXT):
    return resolve("${{ " + source + " }}", context)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("'it''s }} here'", "it's }} here"),
        ("0xff", 255.0),
        ("-2.5e-1", -0.25),
        ("null", None),
        ("'Linux' == 'LINUX'", True),
        ("'ß' == 'ss'", False),
        ("'3.10' == 3.1", True),
        ("'3.10' == '3.1'", False),
        ("true == 'true'", False),
        ("null == ''", True),
        ("'1_0' == 10", False),
        ("NaN == NaN", False),
        ("'a' != 1", True),
        ("'a' >= 1", False),
        ("'a' < 'B'", True),
        ("2 <= '2' && 3 > 2", True),
        ("fromJSON('[]') == fromJSON('[]')", False),
        ("!'false'", False),
        ("!fromJSON('[]')", False),
        ("!1 == 0", True),
        ("true || false && false", True),
        ("'' || 0 || 'last'", "last"),
        ("'first' && 0 && 'last'", 0.0),
        ("GitHub.REF", "refs/heads/main"),
        ("matrix['OS']", "linux"),
        ("matrix.python-version", 3.1),
        ("matrix.absent.deeper", None),
        ("github.head_ref.deeper", None),
        ("github.event.labels[1].name", "Full Build"),
        ("github.event.labels[-1]", None),
        ("join(github.event.labels.*.name, '+')", "bug+Full Build"),
        ("join(fromJSON('[[1,2],[3]]')[*].*)", "1,2,3"),
        ("join(matrix.absent.*.name)", ""),
        ("contains(github.event.labels.*.name, 'full build')", True),
        ("contains(github.event.labels.*.name, 'full')", False),
        ("contains(needs.*.result, 'success')", True),
        ("CONTAINS(github.ref, 'MAIN')", True),
        ("startsWith(github.head_ref, 'release')", False),
        ("endsWith(120, 0)", True),
        ("format('{{{0}}} {1}{2} {0}', true, 1.50, null)", "{true} 1.5 true"),
        ("format('{0} {1}', 1e15, matrix)", "1E+15 Object"),
        ("toJSON(fromJSON('{\"a\":[1,null],\"b\":{}}'))",
         '{\n  "a": [\n    1,\n    null\n  ],\n  "b": {}\n}'),
        ("fromJSON('{\"a\":1}').b", None),
        ("fromJSON(false)", False),
        ("case(1 == 2, 'a', matrix.os == 'linux', 'b', vars.X)", "b"),
        ("case(vars.X && false, 'a', 'b')", "b"),
        ("false && vars.X", False),
        ("!(vars.X && false)", True),
    ],
)  # fmt: skip
def test_a_known_result(source, expected):
    result = value(source)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    "source",
    [
        "vars.X",
        "github.actor == 'author'",
        "needs.a.outputs.changed",
        "contains(needs.*.result, 'failure')",
        "contains(github.*, 'x')",
        "matrix[vars.X]",
        "true && vars.X",
        "(vars.X && false) == false",
        "hashFiles('**/lock')",
        "case(vars.X, 1, 2)",
        "newFunction(1)",
        "contains('a')",
        "format('{1}', 'a')",
        "fromJSON('{')",
        "1 +",
        '"double"',
        "'open",
        "",
        pytest.param("(" * 5_000 + "1" + ")" * 5_000, id="deep parentheses"),
        pytest.param("!" * 5_000 + "true", id="deep negation"),
        pytest.param("true || " * 3_000 + "true", id="too long"),
        pytest.param("fromJSON('" + "[" * 900 + "]" * 900 + "')", id="deep JSON"),
        pytest.param("format('{0}{0}{0}{0}', " * 40 + "'x'" + ")" * 40, id="growing text"),
    ],
)
def test_an_unknown_result(source):
    assert truth_of(value(source)) is Truth.UNKNOWN


def test_a_long_chain_is_not_nesting():
    assert value("false || " * 2_000 + "'end'") == "end"


def test_text_keeps_what_is_known_around_a_gap():
    text = resolve("on ${{ matrix.os }} ${{ format('({0}{0})', vars.X) }}", CONTEXT)
    assert text == Unknown(Truth.TRUE, ("on linux (", ")"))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (None, Truth.TRUE),
        ("false", Truth.FALSE),
        ("${{ false }}", Truth.FALSE),
        ("false ||\n  false\n", Truth.FALSE),
        ("${{ false }} && false", Truth.TRUE),
        ("${{ vars.X }} == 'y'", Truth.TRUE),
        ("${{ false }}\n", Truth.TRUE),
        ("vars.X && false", Truth.FALSE),
        ("vars.X || true", Truth.TRUE),
        ("vars.X || false", Truth.UNKNOWN),
        ("(!cancelled() && !failure())", Truth.TRUE),
        ("${{ true", Truth.UNKNOWN),
        ("${{ ? }} && true", Truth.UNKNOWN),
    ],
)
def test_a_condition(condition, expected):
    assert decide(condition, CONTEXT, PASSING) is expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("true", Truth.FALSE),
        ("'always()' != ''", Truth.FALSE),
        ("Always()", Truth.TRUE),
        ("true || failure()", Truth.TRUE),
        ("always() ? 1 : 0", Truth.UNKNOWN),
    ],
)
def test_success_is_implied_unless_a_status_function_is_called(condition, expected):
    assert decide(condition, CONTEXT, {**PASSING, "success": Truth.FALSE}) is expected


LEAVES = ["vars.A", "vars.B", "null", "true", "false", "0", "2", "''", "'a'", "'[1]'", "matrix"]
FORMS = [
    "({} && {})", "({} || {})", "({} == {})", "({} <= {})", "!{}", "({})[{}]", "({}).*",
    "contains({}, {})", "startsWith({}, {})", "format('{{0}}{{1}}', {}, {})", "join({}, {})",
    "toJSON({})", "fromJSON({})", "case(!{}, {}, 'z')",
]  # fmt: skip
EXPRESSIONS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)
VALUES = st.sampled_from([None, True, False, 0, 2, "", "a", "[]", ["a"], Known(a=1)])


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(EXPRESSIONS, VALUES, VALUES)
def test_learning_a_value_never_contradicts_an_earlier_answer(source, a, b):
    before = truth_of(value(source))
    after = truth_of(value(source, {**CONTEXT, "vars": Known(A=a, B=b)}))
    assert {before, after} != {Truth.TRUE, Truth.FALSE}


PIECES = [*LEAVES, *"()[].,*!'<{} \n-é\0", "&&", "==", "${{", "}}", "format(", "1e999", "0x"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gets_an_answer(text):
    assert decide(text, CONTEXT, PASSING) in Truth
