"""Output in which a tool that runs several tasks puts a prefix before each line."""

from itertools import chain, zip_longest

import pytest

from tests.support.counting import count, reading
from tests.support.runner_output import MOCHA, ONE, SAMPLES, pytest_run, vitest

# The line that begins a task, and its prefix.
TOOLS = {
    "pnpm": ("libs/{} test$ ./check\n", "libs/{} test: "),
    "turborepo": ("@s/{}:test: cache miss, executing 1a2b\n", "@s/{}:test: "),
    "lerna": ("{}: > a@1.0.0 test\n", "{}: "),
    "compose": ("", "{}-1  | "),
    "concurrently": ("", "[{}] "),
    "yarn": ("", "[@s/{}]: "),
}
RUNNERS = ("pytest, long run", "unittest 3.12, skips not in the total", "go -v", "node 24", "jest")
RUNNERS += ("cargo, binaries add up", "vitest", "mocha", "mocha, pending", "ctest 4", "tape", "ava")


def task(tool, name, output):
    first, prefix = (each.format(name) for each in TOOLS[tool])
    return [first, *(f"\x1b[35m{prefix}\x1b[0m{line}\n" for line in output.splitlines())]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("name", RUNNERS)
def test_a_prefix_changes_no_count(tool, name):
    sample = SAMPLES[name]
    out = "".join(task(tool, "api", sample.out + sample.err))
    assert reading(count("./all", out)) == sample.expected


@pytest.mark.parametrize("tool", TOOLS)
def test_tasks_that_print_at_once_add_up(tool):
    tasks = (task(tool, name, vitest("1 passed (1)", "2 passed (2)")) for name in "ab")
    out = "".join(chain.from_iterable(zip_longest(*tasks, fillvalue="")))
    assert reading(count("./all", out, chunk=7)) == (4, 0, 0, 0)


def test_a_failure_in_one_task_fails_the_run():
    out = task("pnpm", "a", MOCHA + "  1 failing\n") + task("pnpm", "b", MOCHA)
    assert reading(count("pnpm -r test", "".join(out))) == ("fail", 4, 1, 0, 0)


def test_a_log_line_is_no_task():
    assert reading(count(out="INFO: 5 passed in 0.1s\n")) == "uncounted"
    assert reading(count(out=pytest_run("1 passed", "[child] 5 failed in 0.1s"))) == ONE
