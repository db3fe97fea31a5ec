"""The input digest is a function of exactly the covered files."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.repository import Checkout
from truegreen_action.git.repository import Repository
from truegreen_core.policy.inputs.coverage import Coverage, Covered, Reason
from truegreen_core.policy.inputs.digest import (
    input_digests,
    input_digests_of_tree,
    whole_tree_digest,
)
from truegreen_core.policy.inputs.listing import TreeFile
from truegreen_core.policy.policy import Check, Policy

POLICY = Policy(
    no_impact=("docs/**", "**/*.md", "**/*.yml"),
    claimed=("site/**", "schema/**"),
    added_checks=("new",),
    checks={
        "api": Check(run="x", inputs=("api/**", "docs/api.md"), depends_on=("lib",)),
        "lib": Check(run="x", inputs=("lib/**",), depends_on=("schema",)),
        "schema": Check(run="x", kind="build", inputs=("schema/**",)),
        "web": Check(run="x", inputs=("web/**",)),
        "style": Check(run="x", kind="lint", inputs=("tools/**",)),
        "new": Check(run="x", inputs=("new/**",)),
        "all": Check(run="x"),
    },
)
EVERYTHING = Policy(checks={"all": Check(run="x")})


def file(path, content="", mode="100644"):
    return TreeFile(path, mode, hashlib.sha1(content.encode()).hexdigest())


def digest_of(files):
    return input_digests(EVERYTHING, files)["all"]


@pytest.mark.parametrize(
    ("check", "path", "reason"),
    [
        ("api", "api/a.py", Reason(Covered.INPUT)),
        ("api", "docs/api.md", Reason(Covered.INPUT)),
        ("api", "lib/a.py", Reason(Covered.DEPENDENCY, "lib")),
        ("api", "schema/a.json", Reason(Covered.DEPENDENCY, "schema")),
        ("api", ".github/workflows/ci.yml", Reason(Covered.AUTOMATION)),
        ("api", ".github/actions/setup/README.md", Reason(Covered.AUTOMATION)),
        ("api", "Makefile", Reason(Covered.UNCLAIMED)),
        ("api", "tools/a.py", Reason(Covered.UNCLAIMED)),  # claimed only by another kind
        ("api", "new/a.py", Reason(Covered.UNCLAIMED)),  # claimed only by an added check
        ("api", "web/a.js", None),
        ("api", "site/a.js", None),
        ("all", "site/a.js", Reason(Covered.WHOLE_TREE)),
        ("api", "docs/guide.txt", None),
        ("all", "web/a.js", Reason(Covered.WHOLE_TREE)),
        ("all", "README.md", None),
    ],
)
def test_an_edit_moves_the_digest_exactly_when_the_file_is_covered(check, path, reason):
    assert Coverage(POLICY).why(check, path) == reason
    states = ([], [file(path)], [file(path, "edited")], [file(path, mode="100755")])
    digests = {input_digests(POLICY, [file("kept"), *state])[check] for state in states}
    assert len(digests) == (4 if reason else 1)


NAMES = st.sampled_from(["a", "a.py", "a-b", "a0", "b", ".c", "é.md", "\udcff", "[a]", "*"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
PATTERNS = r"a a/ a/** a* ** **/*.py **/a **/a/** */a a/**/b a/*.py {a,b}/** [ab] a? é.md \* /b"
GLOBS = st.lists(st.sampled_from(PATTERNS.split()), max_size=2).map(tuple)
CHECKS = st.builds(Check, run=st.just("x"), inputs=GLOBS, kind=st.sampled_from(["test", "lint"]))


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sets(PATHS, max_size=20), st.lists(CHECKS, min_size=1, max_size=4), GLOBS)
def test_the_digest_is_that_of_the_covered_files_alone(paths, checks, no_impact):
    policy = Policy(checks={str(n): check for n, check in enumerate(checks)}, no_impact=no_impact)
    files = [file(path) for path in paths]
    coverage = Coverage(policy)
    for name, digest in input_digests(policy, files).items():
        assert digest == digest_of([each for each in files if coverage.why(name, each.path)])


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_the_shortcut_for_a_whole_tree_agrees_with_the_listing(tmp_path, algorithm):
    names = ["a.b", "a/x", "a-b/c/d", "a/y/z", "a0", "\udcff", "\U0001f600", "new\nline"]
    checkout = Checkout.create(tmp_path, dict.fromkeys(names, "x"), f"--object-format={algorithm}")
    (tmp_path / "link").symlink_to("a0")
    (tmp_path / "a0").chmod(0o755)
    repository = Repository.open(tmp_path)
    files = repository.files(checkout.commit())

    unlisted = input_digests_of_tree(EVERYTHING, checkout.tree, pytest.fail, ["all"])

    assert unlisted == {"all": digest_of(reversed(files))}
    assert whole_tree_digest(repository.tree_of(None)) == digest_of([])


def test_a_very_deep_path_is_digested():
    assert digest_of([file("a/" * 2000 + "x")]) != digest_of([file("a/" * 1999 + "x")])


def test_stored_digests_keep_their_value():
    empty = b"truegreen inputs 1 4b825dc642cb6eb9a060e54bf8d69288fbee4904"
    assert digest_of([]) == hashlib.sha256(empty).hexdigest()
