"""Edits of package scripts and make targets: which verify less, and which are ordinary code."""

import json

import pytest

from truegreen_core.governance.scripts.calls import calls_of
from truegreen_core.governance.scripts.changes import ScriptChange
from truegreen_core.governance.scripts.commands import Command, commands_of

MAKEFILE = "ARGS ?= -q\n.PHONY: test lint\nlint:\n\truff check .\ntest: lint\n\t@pytest $(ARGS)\n"
SCRIPTS = {"pretest": "npm run lint", "lint": "eslint src", "test": "jest", "docs": "typedoc"}


def changes(command, before, after):
    calls = [call for each in commands_of(command, Command()) for call in calls_of(each)]
    old, new = ({k: v.encode() for k, v in each.items()} for each in (before, before | after))
    starts = {("ci.yml", "test"): calls}
    return ScriptChange(starts, starts, old.get, new.get, set(after)).losses()


def losses(*arguments):
    return " / ".join(each.loss.text for each in changes(*arguments))


def package(path="package.json", **scripts):
    return {path: json.dumps({"scripts": SCRIPTS | scripts})}


def of_makefile(old, new):
    return losses("make test", {"Makefile": MAKEFILE}, {"Makefile": MAKEFILE.replace(old, new)})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("@pytest $(ARGS)", "true", "`make test` no longer runs `pytest -q`"),
        ("@pytest", "@echo pytest", "no longer runs `pytest -q`"),
        ("test: lint", "test:", "no longer runs `ruff check .`"),
        ("$(ARGS)\n", "$(ARGS)\ntest: ; true\n", "no longer runs `pytest -q`"),
        ("@pytest", "-pytest", "now passes even if `pytest -q` fails"),
        ("$(ARGS)", "$(ARGS) || true", "now passes even if"),
        ("$(ARGS)", "$(ARGS); echo done", "now passes even if"),
        ("$(ARGS)", "$(ARGS) | tee log", "now passes even if"),
        (".PHONY", ".IGNORE:\n.PHONY", "now passes even if"),
        (".PHONY", "MAKEFLAGS += -i\n.PHONY", "now passes even if"),
        ("-q", "-q -k 'not slow'", "leaves part of `pytest -q` out, with `-k not slow`"),
        (".PHONY", "export PYTEST_ADDOPTS = --deselect a\n.PHONY", "with `--deselect a`"),
        ("$(ARGS)", "$(ARGS) tests/test_a.py", "now runs `pytest` only with `tests/test_a.py`"),
        ("\t@pytest $(ARGS)\n", "ifdef ALL\n\tpytest -q\nendif\n", "only under a condition"),
        ("@pytest", '[ -n "$$CI" ] || pytest', "only under a condition"),
    ],
)
def test_a_target_that_verifies_less(old, new, said):
    assert said in of_makefile(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-q", "-v --durations 5 --cov src"),
        ("@pytest", "uv run python -m pytest"),
        ("@pytest", "rm -rf out; pytest"),
        ("$(ARGS)", "$(ARGS) || (echo failed; exit 1)"),
        ("ruff check .", "ruff check .\n\tmypy src\nclean:\n\t-rm -r out"),
        ("test: lint\n", "test: lint unit\nunit:\n"),
        ("\n", "\r\n"),
        ("ARGS ?=", "\ufeff# größe\nARGS := \\\n  "),
    ],
)
def test_any_other_edit_of_a_makefile_is_ordinary_code(old, new):
    assert not of_makefile(old, new)


@pytest.mark.parametrize(
    ("scripts", "said"),
    [
        (
            {"test": "jest test/easy.test.js"},
            "now runs `jest` only with `test/easy.test.js`",
        ),
        ({"test": "jest -t easy"}, "leaves part of `jest` out, with `-t easy`"),
        ({"test": "jest --config few.js"}, "only with `few.js`"),
        ({"test": "vitest run test/easy"}, "`vitest` only with `run test/easy`"),
        ({"test": "exit 0 && jest"}, "no longer runs `jest`"),
        ({"test": "jest &"}, "now passes even if `jest` fails"),
        ({"test": "npm test"}, "no longer runs `jest`"),
        ({"pretest": "npm run lint || true"}, "now passes even if `eslint src` fails"),
        ({"lint": "eslint src/a.js"}, "only with `src/a.js`, without `src`"),
    ],
)
def test_a_package_script_that_verifies_less(scripts, said):
    assert said in losses("npm ci && npm test", package(), package(**scripts))


@pytest.mark.parametrize(
    "scripts",
    [
        {"docs": "true"},
        {"test": "c8 jest --verbose"},
        {"test": "vitest run"},
        {"lint": "eslint src test"},
        {"lint": "eslint ."},
        {"lint": "eslint {src,test}"},
        {"pretest": "", "test": "run-s lint unit:*", "unit:all": "jest"},
    ],
)
def test_any_other_edit_of_a_package_is_ordinary_code(scripts):
    assert not losses("npm test", package(), package(**scripts))


@pytest.mark.parametrize(
    "command",
    ["cd web && yarn test", "npm --prefix web t", "pnpm -r test", "make check", "make"],
)
def test_the_loss_is_found_in_the_file_that_has_it(command):
    make = {"Makefile": "include more.mk\n", "more.mk": "check:\n\tcd web && npm test\n"}
    before = make | package("web/package.json")
    after = {"Makefile": "# Hello\ninclude more.mk\n"} | package("web/package.json", test="true")
    assert [each.path for each in changes(command, before, after)] == ["web/package.json"]


def test_a_manifest_that_is_no_longer_json_runs_nothing():
    assert "no longer runs `jest`" in losses("npm test", package(), {"package.json": "{"})


def test_variables_and_targets_that_multiply_are_bounded():
    endless = "A = $(A) $(B) $(B)\nB = $(A) $(A)\ntest:\n\t$(MAKE) test N=x$(N) $(B)\n"
    assert "no longer runs" in losses("make test", {"Makefile": MAKEFILE}, {"Makefile": endless})
