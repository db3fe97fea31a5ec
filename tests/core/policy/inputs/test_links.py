"""A check covers what it reaches through links and submodules, however its globs are written."""

import hashlib

import pytest

from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.inputs.digest import input_digests
from truegreen_core.policy.inputs.listing import TreeFile
from truegreen_core.policy.load import load_policy


def policy_with(inputs):
    other = "  other: {run: x, inputs: '**'}\n"
    return load_policy(
        "p.yml", f"checks:\n{other}  app:\n    run: x\n    inputs: {inputs}\n".encode()
    )


def is_covered(inputs, path, links=None, mode="100644"):
    def digest(content):
        files = [TreeFile(each, "120000", "1" * 40) for each in links or {}]
        files.append(TreeFile(path, mode, hashlib.sha1(content).hexdigest()))
        return input_digests(policy_with(inputs), files, ["app"], lambda link: links[link.path])

    return digest(b"old") != digest(b"new")


@pytest.mark.parametrize(
    ("inputs", "links", "covered"),
    [
        ("app/**", {"app/a.py": "../lib/a.py"}, True),
        ("app/**", {"app/lib": "../lib/"}, True),
        ("app/**", {"app/root": ".."}, True),
        ("app/**", {"app/a.py": "../hop/a.py", "hop": "lib"}, True),
        ("app/**", {"app/x": "../x", "x/y": "../lib/a.py"}, True),
        ("app/*/*.py", {"app/lib": "../lib"}, True),
        ("app/*/*.py", {"app/notes": "../lib/a.py"}, False),
        ("app/**", {"app/b.py": "../lib/b.py"}, False),
        ("app/**", {"web/a.py": "../lib/a.py"}, False),
        ("app/**", {"app/a": "b", "app/b": "a"}, False),
        ("app/**", {"app/a.py": "/lib/a.py", "app/b.py": "../../lib/a.py"}, False),
    ],
)
def test_a_link_covers_its_target(inputs, links, covered):
    assert is_covered(inputs, "lib/a.py", links) is covered


@pytest.mark.parametrize(
    ("inputs", "links", "covered"),
    [
        ("vendor/lib/**", {}, True),
        ("vendor/*/src/a.c", {}, True),
        ("'**/*.c'", {}, True),
        ("app/**", {"app/a.c": "../vendor/lib/src/a.c"}, True),
        ("vendor/other/**", {}, False),
        ("vendor/*.c", {}, False),
    ],
)
def test_a_glob_covers_the_submodule_that_it_reaches_into(inputs, links, covered):
    assert is_covered(inputs, "vendor/lib", links, "160000") is covered


@pytest.mark.parametrize(
    "inputs",
    [
        "|\n      a/**\n      b/**",
        "|\r\n      # the code\r\n      - 'a/**'\r\n\r\n      - \"b/**\"  # too",
        ">\n      a/**\n      b/**",
        "a/**, b/**",
        "a/**,b/**",
        "a b",
        "['a/**, b/**']",
        "'{a,z}/**, {b,y}/**'",
    ],
)
def test_several_globs_in_one_text_are_several_globs(inputs):
    assert [is_covered(inputs, f"{each}/x") for each in "abc"] == [True, True, False]


@pytest.mark.parametrize("folder", ["My Docs", "a,b"])
def test_a_name_may_hold_a_space_or_a_comma(folder):
    assert is_covered(f"{folder}/**", f"{folder}/x")


def test_a_text_with_no_glob_is_refused():
    with pytest.raises(InvalidFileError, match="one on each line"):
        policy_with("','")
