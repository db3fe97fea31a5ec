"""A failing Go check says which test failed and why, and little else."""

import json

import pytest

from tests.support.repository import POLICY, Checkout
from tests.support.tools import require_tool
from truegreen_action.runner.go_events import GoEvents

TESTS = """package shop
import "testing"
func TestTotal(t *testing.T) { t.Errorf("total is %d", 2) }
func TestMany(t *testing.T) {
    for i := 0; i < 200; i++ { t.Run("case", func(t *testing.T) { t.Log("noise") }) }
}
"""


def test_only_the_failing_test_speaks_unless_all_is_asked_for(tmp_path):
    require_tool("go")
    policy = json.dumps({"version": 1, "checks": {"unit": {"run": "go test -json -vet=off"}}})
    files = {POLICY: policy, "go.mod": "module shop\n", "shop_test.go": TESTS}
    checkout = Checkout.create(tmp_path, files)
    brief = checkout.truegreen("run", "unit", "--json")
    assert "`TestTotal`: `shop_test.go:3: total is 2`" in brief.stderr
    assert "total is 2" in brief.receipt["output_tail"]
    assert "noise" not in brief.stderr + brief.stdout
    assert brief.receipt["tests"]["passed"] == 200
    assert checkout.truegreen("run", "unit", "--full-output").stdout.count("noise") == 200


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_other_output_is_unchanged_and_a_test_with_no_result_is_heard(size):
    other = b'plain {\n{"Time":"now"}\n{"Action":"login"}\n{"Action":"torn\n'
    event = b'{"Action":"output","Package":"p","Test":"TestA","Output":"panic: no\\n"}\n'
    written, shown = other + event + b'{"Ti', []
    events = GoEvents(lambda chunk, _: shown.append(chunk))
    for start in range(0, len(written), size):
        events.feed(written[start : start + size], 1)
    events.finish()
    assert b"".join(shown) == other + b'panic: no\n{"Ti'
