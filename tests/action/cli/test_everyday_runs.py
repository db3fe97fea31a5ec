"""What a first user meets: no .gitignore, an editable install, a formatter that exits with 0."""

import os
import subprocess
import sys

import pytest

from tests.support.repository import Checkout
from tests.support.tools import require_tool

UNITTEST = ("--json", "--", "python", "-m", "unittest")
# Python reads the empty value as unset.
WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


def case(body, name="test_a.py"):
    return {name: f"import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {body}\n"}


def test_what_python_itself_leaves_behind_needs_no_gitignore(tmp_path):
    checkout = Checkout.create(tmp_path, case("pass"))
    checkout.write({"src/shop.egg-info/PKG-INFO": "Name: shop\n"})
    for _ in range(2):
        assert checkout.truegreen("run", *UNITTEST, **WITH_BYTECODE).receipt["outcome"] == "pass"
    assert list(tmp_path.glob("__pycache__/*.pyc"))
    assert checkout.truegreen("status").code == 0


@pytest.mark.parametrize("path", ["a.pyc", "__pycache__/a.py", "__pycache__/tracked.pyc"])
def test_other_files_of_pythons_are_part_of_the_tree(tmp_path, path):
    checkout = Checkout.create(tmp_path, {**case("pass"), "__pycache__/tracked.pyc": ""})
    checkout.write({path: "x"})
    assert checkout.truegreen("run", *UNITTEST).receipt["dirty"]["paths"] == [path]


def test_a_command_without_the_two_dashes_is_told_so(tmp_path):
    answer = Checkout.create(tmp_path).truegreen("run", "pytest", "-q")
    assert (answer.code, "put `--` before it" in answer.stderr) == (2, True)


@pytest.mark.parametrize(
    ("kind", "command", "source", "outcome"),
    [
        ("lint", "gofmt -l .", "package  a\n", "fail"),
        ("build", "true && gofmt -s -l .", "package  a\n", "fail"),
        ("lint", "gofmt -l .", "package a\n", "pass"),
        ("lint", "echo a.go", "package  a\n", "pass"),
        ("format", "gofmt -s -l", "package  a\n", "fail"),
        ("format", "gofmt -l < a.go", "package a\n", "pass"),
        ("format", "cat a.go | gofmt -l", "package  a\n", "fail"),
        ("format", "cat a.go | gofmt -l", "package a\n", "pass"),
    ],
)
def test_gofmt_exits_with_0_whatever_it_found(tmp_path, kind, command, source, outcome):
    require_tool("gofmt")
    checkout = Checkout.create(tmp_path, {"a.go": source})
    receipt = checkout.truegreen("run", "--json", "--kind", kind, "--", command).receipt
    assert receipt["outcome"] == outcome


@pytest.fixture(params=["PYTHONPATH", "path file", "finder"])
def installed(request, tmp_path):
    """A project whose `shop` is imported from the checkout, wherever its tests are run."""
    files = {"src/shop/__init__.py": "OK = True\n", **case("import shop; assert shop.OK")}
    checkout = Checkout.create(tmp_path / "project", files)
    source = checkout.root / "src"
    if request.param == "PYTHONPATH":
        return checkout, {"PYTHONPATH": str(source)}
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "__editable___shop_finder.py").write_text(
        "import sys, importlib.machinery as m\n"
        f"MAPPING = {{'shop': {str(source / 'shop')!r}}}\n"
        "class Finder:\n"
        f"    def find_spec(name, *_): return m.PathFinder.find_spec(name, [{str(source)!r}])\n"
        "sys.meta_path.append(Finder)\n"
    )
    line = source if request.param == "path file" else "import __editable___shop_finder"
    (packages / "shop.pth").write_text(f"{line}\n")
    return checkout, {"PATH": f"{tmp_path / 'env/bin'}:{os.environ['PATH']}"}


def test_the_baseline_runs_the_bases_code(installed):
    checkout, variables = installed
    checkout.git("switch", "-c", "topic")
    checkout.commit({"src/shop/__init__.py": "OK = False\n"})
    receipt = checkout.truegreen("run", "--baseline", *UNITTEST, **variables).receipt
    assert (receipt["baseline"]["label"], receipt["baseline"]["outcome"]) == ("new", "pass")


def test_the_union_runs_the_merged_code(installed):
    checkout, variables = installed
    checkout.git("branch", "topic")
    checkout.commit({"src/shop/__init__.py": "OK = False\n"})
    checkout.git("switch", "topic")
    checkout.commit({"notes": ""})
    assert checkout.truegreen("union", *UNITTEST, **variables).json["verdict"] == "not_green"


def test_a_test_that_could_not_load_on_the_base_is_not_called_new(tmp_path):
    needs_ignored = {"test_a.py": "import generated\n" + case("assert False")["test_a.py"]}
    checkout = Checkout.create(tmp_path, {**needs_ignored, ".gitignore": "generated.py\n"})
    checkout.write({"generated.py": ""})
    baseline = checkout.truegreen("run", "--baseline", *UNITTEST).receipt["baseline"]
    assert {baseline["label"], *baseline["tests"].values()} == {"unverified_as_pre_existing"}
