"""`plan`, `gate`, `explain`, `request` and a plain `run`, in real repositories."""

import pytest

from tests.support.monorepo import CHECKS, Monorepo, policy_text
from tests.support.repository import POLICY, truegreen
from truegreen_action.planning import sources
from truegreen_action.runner import policy_file
from truegreen_core.policy import load

TARGETED = ["contract", "api", "web", "cli"]
REVIEWER = {"GIT_AUTHOR_EMAIL": "reviewer@example.com"}


@pytest.fixture
def repo(tmp_path):
    return Monorepo.on_branch(tmp_path)


def test_a_change_is_proven_once_from_the_task_to_the_release(tmp_path):
    trusting = {name: {"accept": ["ci", "local"]} for name in TARGETED}
    repo = Monorepo.on_branch(tmp_path, trusting, gates={"merge": TARGETED})
    repo.commit({"api/a": "1", "cli/a": "1"})
    assert repo.required() == {"api": "missing", "cli": "missing"}
    assert repo.ran() == (0, ["api", "cli"])

    assert repo.ran("--stage", "review", **REVIEWER) == (0, [])
    assert repo.gate("review") == (0, "green")

    repo.commit({"contract/a": "1"})
    states = {"contract": "missing", "api": "stale", "web": "missing", "cli": "proven"}
    assert repo.required("--stage", "review") == states
    assert repo.plan()["api"]["reason"] == "`contract/a` changed since it passed."
    assert repo.ran("--stage", "review") == (0, ["contract", "api", "web"])
    assert repo.ran("--stage", "completion") == (0, ["full"])
    assert repo.gate("merge") == (0, "green")

    repo.git("switch", "main")
    repo.commit({"docs/guide": "moved on"})
    repo.git("merge", "--no-edit", "topic")
    assert [repo.gate(stage) for stage in ("release", "deployment")] == [(0, "green")] * 2
    assert len(repo.events("verification_executed")) == 6


def test_a_gate_is_11_only_when_all_that_it_lacks_is_stale(repo):
    repo.commit({"api/a": "1"})
    assert repo.gate("task") == (10, "not_green")
    repo.ran()
    repo.commit({"api/a": "2"})
    assert repo.gate("task") == (11, "stale")
    repo.commit({"cli/a": "1"})
    assert repo.gate("task") == (10, "not_green")
    assert repo.ran(BREAK="api") == (10, ["api", "cli"])
    assert repo.required() == {"api": "failed", "cli": "proven"}
    assert repo.plan()["api"]["next"] == "Fix the failure, then run `truegreen run api`."
    assert repo.ran() == (0, ["api"])


def test_a_pass_beside_a_failure_is_not_reused(repo):
    repo.commit({"api/a": "1"})
    repo.ran(BREAK="api")
    repo.ran()
    repo.commit({"docs/a": "1"})
    assert repo.plan()["api"]["code"] == "flaky"


def test_nothing_checked_never_reads_as_proven(repo, tmp_path_factory):
    repo.commit({"docs/a": "1"})
    assert repo.gate("task") == (0, "unaffected")
    assert "the change affects none of its checks" in repo.truegreen("gate", "task").stdout
    assert repo.gate("completion") == (10, "not_green")
    assert repo.gate("merge") == (10, "ungated")
    assert repo.ran("--stage", "release") == (10, [])
    assert repo.truegreen("status").code == 10

    untested = Monorepo.on_branch(tmp_path_factory.mktemp("untested"), tests="none")
    untested.commit({"api/a": "1"})
    assert untested.ran() == (10, ["api", None])
    assert untested.gate("task") == (10, "ungated")


@pytest.mark.parametrize(
    "move",
    [("switch", "main"), ("switch", "--detach"), ("branch", "--move", "main", "other")],
    ids=["on the trunk", "detached on it", "without one"],
)
def test_an_unknown_change_affects_every_check(repo, move):
    repo.git(*move)
    assert list(repo.required()) == TARGETED
    assert "every check counts as affected" in repo.truegreen("plan").stdout
    assert repo.required("--base", "HEAD") == {}


def test_a_clone_s_default_branch_is_the_trunk(repo, tmp_path_factory):
    clone = Monorepo(tmp_path_factory.mktemp("clone"))
    repo.git("clone", "--quiet", repo.root, clone.root)
    assert list(clone.required()) == TARGETED
    clone.git("switch", "--create", "next")
    assert clone.required() == {}


def test_uncommitted_work_meets_only_the_task_gate_until_it_is_committed(repo):
    repo.write({"api/a": "1"})
    assert repo.ran() == (10, ["api"])
    assert (repo.gate("task"), repo.gate("review")) == ((0, "green"), (10, "not_green"))
    assert repo.ran() == (10, [])
    assert repo.truegreen("status").code == 10
    assert repo.ran("--stage", "review") == (10, [])
    assert repo.plan("--stage", "review")["api"]["next"] == "Commit the changes."
    repo.commit()
    assert repo.gate("review") == (0, "green")


def test_an_uncommitted_revert_does_not_excuse_the_commit(repo):
    repo.commit({"api/a": "1"})
    repo.write({"api/a": "0"})
    assert (repo.gate("task"), repo.gate("review")) == ((0, "unaffected"), (10, "not_green"))


def test_an_edit_after_a_dirty_pass_is_named(repo):
    repo.write({"api/a": "1", "api/b": "1"})
    repo.ran()
    repo.write({"api/b": "2"})
    assert repo.plan()["api"]["reason"] == "`api/b` changed since it passed."
    repo.write({"api/a": "1"})
    assert repo.plan()["api"]["reason"].startswith("At least one of `api/a`, `api/b` changed")


def test_an_unclaimed_file_reruns_everything_and_says_so(repo):
    repo.commit({"api/a": "1"})
    repo.ran()
    repo.commit({"Makefile": "1"})
    plan = repo.plan()
    assert plan["api"]["invalidated_by"] == ["Makefile"]
    assert all("impact-confidence-low" in plan[name]["reason"] for name in TARGETED)


def test_the_part_of_the_identity_that_changed_is_named(tmp_path):
    keys = {"env": ["MODE"], "toolchain": ['echo "v$TOOL"']}
    repo = Monorepo.on_branch(tmp_path, {"api": keys})
    repo.commit({"api/a": "1"})
    repo.ran(TOOL="1")
    assert repo.plan(TOOL="2")["api"]["reason"].endswith("gave `v1`, and now gives `v2`.")
    assert repo.plan(TOOL="1", MODE="x")["api"]["reason"].endswith("differs in `MODE`.")
    repo.write({POLICY: policy_text({"api": {**keys, "run": "true"}})})
    assert repo.plan(TOOL="1")["api"]["code"] == "definition-changed"


def test_status_agrees_with_a_run_that_reused_everything(tmp_path):
    repo = Monorepo.on_branch(tmp_path, {"api": {"env": ["MODE"]}})
    repo.commit({"api/a": "1"})
    original = repo.truegreen("run", "--json").receipt["id"]
    assert repo.truegreen("status").code == 0
    repo.commit({"docs/a": "1"})
    assert repo.truegreen("status").code == 11

    answer = repo.truegreen("run")

    assert (answer.code, repo.truegreen("status").code) == (0, 0)
    assert answer.stdout.endswith(
        "Nothing was run. The task gate is met: all that it needs is proven.\n"
    )
    recorded = repo.events("verification_planned")[-1]["checks"][1]
    assert (recorded["reason"], recorded["evidence"]) == ("reused", original)
    assert repo.truegreen("status", MODE="other").code == 11


def test_status_drifts_after_a_run_that_needed_nothing_and_hides_no_failure(repo):
    assert (repo.ran(), repo.truegreen("status").code) == ((0, []), 0)
    repo.commit({"docs/a": "1"})
    assert repo.truegreen("status").code == 11
    repo.ran("full", BREAK="full")
    assert "`full` is not green on this tree" in repo.truegreen("run").stdout
    assert repo.truegreen("status").code == 10


def test_what_cannot_count_from_here_is_not_run(tmp_path):
    checks = {"cli": {"variants": ["linux", "windows"]}, "smoke": {"post-deploy": True}}
    repo = Monorepo.on_branch(tmp_path, checks, gates={"merge": ["api"], "deployment": ["smoke"]})
    repo.commit({"api/a": "1", "cli/a": "1"})
    assert repo.ran("--stage", "merge") == repo.ran("--stage", "deployment") == (10, [])
    assert repo.required("--stage", "deployment") == {}
    assert repo.ran() == (10, ["api"])
    assert repo.ran("--variant", "mac") == (10, [])
    assert repo.ran("--variant", "linux") == (0, ["cli"])
    assert repo.plan()["cli"]["next"] == "Run `truegreen run cli --variant windows`."
    assert repo.plan("--stage", "merge")["api"]["code"] == "untrusted"


def test_a_branch_cannot_claim_files_for_itself(repo):
    repo.commit({POLICY: policy_text(claimed=["shared/**"])})
    repo.ran()
    repo.commit({"shared/a": "1"})
    assert repo.required()["api"] == "stale"


@pytest.mark.parametrize(
    "edit",
    [
        {"no-impact": ["docs/**", "api/**"], "checks": {"api": {"inputs": ["api/b"]}}},
        {"checks": {"api": {"cost": "broad"}}},
        {"gates": {"task": ["cli"]}},
    ],
)
def test_a_branch_cannot_loosen_its_own_plan(repo, edit):
    repo.commit({POLICY: policy_text(**edit)})
    repo.ran()
    repo.commit({"api/a": "1"})
    assert repo.required()["api"] == "stale"
    assert "needs approval" in repo.truegreen("plan").stdout


def test_a_branch_s_new_inputs_and_commands_apply_at_once(repo):
    repo.commit({POLICY: policy_text({"cli": {"inputs": ["docs/**"], "run": ":"}, "web": None})})
    assert repo.truegreen("run", "cli", "--json").receipt["command"] == ":"
    repo.commit({"docs/a": "1"})
    assert repo.plan()["cli"]["invalidated_by"] == ["docs/a"]
    assert "removes check web" in repo.truegreen("plan").stdout


def test_what_the_trunk_added_since_the_branch_left_it_is_required(repo):
    repo.commit({"api/a": "1"})
    repo.git("switch", "main")
    repo.commit({POLICY: policy_text({"later": {}}, gates={"review": ["full"]})})
    repo.git("switch", "topic")
    assert repo.required("--stage", "review") == {"api": "missing", "full": "missing"}


def test_findings_excused_against_another_base_are_not_reused(tmp_path):
    repo = Monorepo.on_branch(tmp_path, {"api": {"run": "grep -l ugly api/*", "kind": "format"}})
    repo.commit({"api/a": "ugly"})
    assert repo.ran("api", "--base", "HEAD") == (0, ["api"])
    assert repo.required()["api"] == "missing"
    assert repo.ran("api") == (10, ["api"])


def test_the_trunk_s_tip_is_not_its_own_base(tmp_path):
    repo = Monorepo.on_branch(tmp_path, {"api": {"run": "grep -l ugly api/*", "kind": "format"}})
    repo.git("switch", "main")
    repo.commit({"api/a": "ugly"})
    assert repo.ran("api") == (10, ["api"])
    repo.commit({"api/b": "neat"})
    assert repo.ran("api") == (0, ["api"])
    assert repo.required()["api"] == "proven"


def test_a_policy_under_no_impact_still_counts(tmp_path):
    quiet = {"no-impact": [".github/**", "docs/**"]}
    repo = Monorepo.create(tmp_path, {POLICY: policy_text(**quiet), "docs/a": "1", "cli/a": "1"})
    repo.git("switch", "--create", "topic")
    repo.ran("cli")
    edits = {"api": {"run": "false"}, "cli": {"inputs": ["cli/**", "docs/**"]}, "new": {}}
    repo.commit({POLICY: policy_text(edits, **quiet), "docs/a": None})
    assert repo.required() == {"api": "missing", "cli": "stale", "new": "missing"}


def test_a_broken_policy_on_the_trunk_does_not_lock_out_its_repair(tmp_path):
    repo = Monorepo.create(tmp_path, {POLICY: "chekcs: {}"})
    repo.git("switch", "--create", "repair")
    repo.commit({POLICY: policy_text()})
    assert repo.ran() == (0, TARGETED)


def test_a_request_blocks_until_it_is_proven(repo):
    repo.commit({"cli/a": "1"})
    repo.ran()
    repo.truegreen("request", "rejects  expired tokens", "--reason", "Auth moved", **REVIEWER)
    assert (repo.gate("task")[0], repo.gate("review")[0]) == (0, 10)
    why = repo.truegreen("explain", "api", "--json").json
    assert (why["stage"], why["proves"]) == ("review", CHECKS["api"]["proves"])
    assert "`reviewer@example.com` requires" in why["required_because"]
    assert repo.ran("--stage", "review") == (0, ["api"])


def test_only_its_author_withdraws_a_request(repo, monkeypatch):
    repo.commit({"docs/a": "1"})
    repo.truegreen("request", "Survives a restart", "--reason", "New state", **REVIEWER)
    monkeypatch.setattr(sources, "ENTRIES_CONSIDERED", 1)
    repo.git("branch", "--move", "renamed")
    assert repo.ran("--stage", "review") == (10, [])
    assert repo.truegreen("request", "Survives a restart", "--withdraw").code == 2
    assert repo.gate("review") == (10, "not_green")
    repo.git("switch", "--create", "unrelated", "main")
    assert repo.gate("review")[0] == 0
    repo.git("switch", "renamed")
    assert repo.truegreen("request", "Survives a restart", "--withdraw", **REVIEWER).code == 0
    assert repo.gate("review")[0] == 0


def test_explain_names_the_file_and_the_dependency(repo):
    repo.write({"contract/a": "1"})
    text = repo.truegreen("explain", "api").stdout
    assert "`contract/a` is among the inputs of `contract`, which it depends on." in text
    assert "Rejects expired tokens" in text


def test_before_the_first_commit_only_the_task_gate_can_be_met(tmp_path):
    repo = Monorepo.create(tmp_path)
    repo.write({POLICY: policy_text()})
    repo.ran()
    assert (repo.gate("task")[0], repo.gate("review")[0]) == (0, 10)
    repo.write({"api/a": "1"})
    assert repo.plan()["api"]["invalidated_by"] == ["api/a"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["gate", "done"], "invalid choice"),
        (["explain", "apy"], "Did you mean `api`?"),
        (["evidence", "apy"], "Did you mean `api`?"),
        (["plan", "--base", "nowhere"], "names no commit"),
        (["request", "api"], "needs `--reason`"),
        (["request", " ", "--reason", "x"], "Name a check"),
        (["run", "--stage", "task", "--", "true"], "counts for no gate"),
        (["admit"], "after `--`"),
    ],
)
def test_bad_usage_is_explained(repo, words, said):
    answer = repo.truegreen("--json", *words)
    assert answer.code == 2
    assert said in answer.json["error"]["message"]


def test_planning_needs_a_checkout(tmp_path):
    assert "not in a git checkout" in truegreen(tmp_path, "plan").stderr


def test_the_policy_is_looked_for_where_the_loader_expects_it():
    assert policy_file.POLICY_PATHS == load.POLICY_PATHS
