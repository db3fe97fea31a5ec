"""`truegreen-app backtest`: its answer, the policy that it proposes, and what it costs."""

import zlib

import pytest

from tests.support.scenarios import FAIL, PASS, POLICY, workflow
from truegreen_app.admin.trial.token import host_of
from truegreen_app.cli.demo.history import NAME, write_history
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.load import load_policy

PREVIEW = {"steps": [{"run": "./deploy-preview.sh"}]}


def test_it_opens_with_the_answer_and_groups_the_merges(person):
    write_history(person.github)

    result = person.run("backtest", NAME)

    green, _, red = result.out.partition("Merged past a visible failure: 3")
    assert result.code == 0
    assert green.startswith(f"3 of 12 merges in {NAME} were green on GitHub but unproven.")
    assert all(f"/pull/{number} " in green for number in (4, 9, 12))
    assert all(f"/pull/{number} " in red for number in (2, 6, 7))
    assert "would have held 6 of the 12" in red
    assert "judged 10 of 12" in result.err


def test_the_proposed_policy_lets_the_healthy_merges_through_and_no_others(person, tmp_path):
    write_history(person.github)
    before = person.run("backtest", NAME, "--json").json
    (tmp_path / "p.yml").write_text(text := before["proposed_policy"])

    after = person.run("backtest", NAME, "--json", "--policy", tmp_path / "p.yml").json

    old, new = ({(e["number"], e["verdict"]) for e in each["pulls"]} for each in (before, after))
    assert new - old == {(2, "proven"), (7, "proven")}
    assert load_policy(POLICY, text).workflows.ignore == ("audit.yml:audit",)
    assert all(" # " in line for line in text.splitlines())


@pytest.mark.parametrize(
    ("job", "ignored"),
    [
        (PREVIEW, ("other.yml:extra",)),
        ({"steps": [{"run": "pytest"}]}, ()),
        ({"steps": [{"run": "./scripts/gauntlet"}]}, ()),
    ],
)
def test_a_job_that_may_run_tests_is_never_ignored(person, job, ignored):
    repo = person.repository(workflow() | workflow("other.yml", extra=job))
    person.merge(repo, {"ci.yml": PASS, "other.yml": {"extra": "failure"}})

    proposed = person.run("backtest", "acme/shop", "--json").json["proposed_policy"]

    assert load_policy(POLICY, proposed).workflows.ignore == ignored


@pytest.mark.parametrize(
    ("lock", "ignored", "setting"),
    [("workflows.ignore", (), "losses"), ("definition-changes", ("ci.yml:preview",), "approve")],
)
def test_nothing_is_proposed_that_a_lock_would_overrule(person, lock, ignored, setting):
    person.repository({ORGANISATION_PATH: f"locked: [{lock}]"}, name="acme/.github")
    repo = person.repository(workflow(test={}, preview=PREVIEW))
    person.merge(repo, {"ci.yml": PASS | {"preview": "failure"}})
    edit = workflow(test={"steps": [{"run": "make", "env": {"TZ": "UTC"}}]}, preview=PREVIEW)
    person.merge(repo, {"ci.yml": PASS | {"preview": "success"}}, edit)

    proposed = person.run("backtest", "acme/shop", "--json").json["proposed_policy"]

    policy = load_policy(POLICY, proposed)
    assert (policy.workflows.ignore, policy.definition_changes) == (ignored, setting)


def test_a_token_in_a_remotes_address_is_not_repeated(person, capsys):
    person.merge(person.repository())
    remote = f"https://x-access-token:{person.token}@{host_of(person.github.api_url)}/acme/shop.git"

    assert person.run("backtest", remote).code == 0
    with pytest.raises(SystemExit):
        person.run("check", remote)

    refusal = capsys.readouterr().err
    assert "acme/shop.git' is not OWNER/REPO#N" in refusal
    assert person.token not in refusal


@pytest.mark.parametrize("ignore", ["[old.yml]", "old.yml", "\n    - old.yml"])
def test_the_proposal_adds_to_the_repositorys_own_policy(person, ignore):
    own = f"# Ours.\noverride: none\nworkflows:\n  ignore: {ignore}\n"
    repo = person.repository(workflow(test={}, preview=PREVIEW, links=PREVIEW) | {POLICY: own})
    person.merge(repo, {"ci.yml": PASS | {"preview": "failure", "links": "success"}})

    proposed = person.run("backtest", "acme/shop", "--json").json["proposed_policy"]

    assert load_policy(POLICY, proposed).workflows.ignore == ("old.yml", "ci.yml:preview")
    assert proposed.startswith("# Ours.\noverride: none\n")


@pytest.mark.parametrize(
    ("steps", "setting"),
    [([{"run": "make", "env": {"TZ": "UTC"}}], "losses"), ([{"run": "make || true"}], "approve")],
)
def test_unapproved_edits_are_let_through_unless_they_verify_less(person, steps, setting):
    person.merge(person.repository(), files=workflow(test={"steps": steps}))

    proposed = person.run("backtest", "acme/shop", "--json").json["proposed_policy"]

    assert load_policy(POLICY, proposed).definition_changes == setting


def test_the_last_merges_are_those_merged_last_not_those_updated_last(person):
    repo = person.repository()
    first, _, _ = (person.merge(repo) for _ in range(3))
    repo.open_pull_request({"never.py": ""}).close()
    first.label("released")

    pulls = person.run("backtest", "acme/shop", "--last", 2, "--json").json["pulls"]

    assert [each["number"] for each in pulls] == [3, 2]


@pytest.mark.parametrize("owner", ["acme", "maintainer"])
def test_an_owner_gets_all_its_repositories(person, owner):
    person.merge(person.repository(name=f"{owner}/shop", private=True), {})
    person.merge(person.repository(name=f"{owner}/blog"))
    person.repository(name=f"{owner}/new")

    listed = person.run("backtest", owner, "--json").json["repositories"]

    verdicts = [[pull["verdict"] for pull in each["pulls"]] for each in listed]
    assert verdicts == [["blocked"], ["proven"], []]
    assert person.run("backtest", owner).out.startswith(f"1 of 2 merges in {owner} was green")


def test_titles_and_job_names_stay_text(person, tmp_path):
    name = "<img src=x>"
    repo = person.repository(workflow(test={"name": name}))
    person.merge(repo, {"ci.yml": {name: "failure"}}, title='"><script>\x1b[2J\x07\u202e')

    shown = person.run("backtest", "acme/shop", "--html", tmp_path / "page.html").out
    shown += person.run("check", "acme/shop#1").out

    page = (tmp_path / "page.html").read_text("utf-8")
    assert name in shown
    assert all(line.isprintable() for line in shown.splitlines())
    assert "&lt;script&gt;" in page
    assert "&lt;img src=x&gt;" in page
    assert not any(each in page for each in ("<script", "<img", "<link", person.token))


def test_at_the_rate_limit_it_stops_with_what_it_has_and_later_goes_on(person):
    repo, tokens = person.repository(), person.github.tokens
    for _ in range(12):
        person.merge(repo, {"ci.yml": FAIL})
    tokens.budget(tokens.holder(person.token)).limit = 75

    first = person.run("backtest", "acme/shop", "--json")
    person.github.clock.advance(3600)
    second = person.run("backtest", "acme/shop", "--json")

    assert (first.code, first.json["complete"]) == (2, False)
    assert 0 < len(first.json["pulls"]) < 12
    assert "rate limit" in first.err
    assert (second.code, len(second.json["pulls"])) == (0, 12)
    stored = [file.read_bytes() for file in person.cache.rglob("*") if file.is_file()]
    assert stored
    assert not any(person.token.encode() in zlib.decompress(each) for each in stored)


def test_a_short_limit_and_a_passing_outage_are_waited_out(person):
    person.merge(person.repository())
    person.github.faults.inject("secondary_limit", path="timeline", retry_after=1)
    person.github.faults.inject(502, path="compare")

    result = person.run("backtest", "acme/shop", "--json")

    assert (result.code, result.json["pulls"][0]["verdict"]) == (0, "proven")
    assert "Waiting 1 s" in result.err


def test_one_merge_on_which_github_always_fails_leaves_the_others_judged(person):
    repo = person.repository()
    _, large = person.merge(repo), person.merge(repo)
    person.github.faults.inject(500, times=None, path=f"compare/.*{large.head}")

    pulls = person.run("backtest", "acme/shop", "--json").json["pulls"]

    assert [each["verdict"] for each in pulls] == ["unknown", "proven"]


def test_no_exception_is_proposed_for_a_merge_that_its_group_would_have_held(person):
    repo = person.repository(workflow(test={}, preview=PREVIEW))
    pull = repo.open_pull_request({"a.py": ""})
    pull.run("ci.yml", PASS | {"preview": "failure"})
    group = repo.enqueue([pull])
    group.run("ci.yml", FAIL | {"preview": "success"})
    group.merge()

    assert "ignore" not in person.run("backtest", "acme/shop", "--json").json["proposed_policy"]


@pytest.mark.slow
def test_a_hundred_merges_with_five_workflows_cost_at_most_1500_calls(person):
    files = [f"w{number}.yml" for number in range(5)]
    repo = person.repository({k: v for file in files for k, v in workflow(file).items()})
    for first in range(0, 100, 2):
        # Two at a time, so that the base moves under each, as in a team.
        pulls = [repo.open_pull_request({f"src/{first + n}.py": "x"}) for n in range(2)]
        for pull in pulls:
            for file in files:
                pull.run(file, PASS)
            pull.merge(("merge", "squash", "rebase")[pull.number % 3])
    person.github.clock.advance(600)

    pulls = person.run("backtest", "acme/shop", "--json").json["pulls"]
    calls = len(person.github.calls)
    person.run("backtest", "acme/shop", "--json")

    assert [each["verdict"] for each in pulls] == ["proven"] * 100
    assert calls <= 1500
    assert len(person.github.calls) <= 10


@pytest.mark.slow
def test_a_hundred_merges_by_the_queue_cost_at_most_1500_calls(person):
    files, on = [f"w{number}.yml" for number in range(5)], ["pull_request", "merge_group"]
    repo = person.repository({k: v for file in files for k, v in workflow(file, on=on).items()})
    for first in range(0, 100, 2):
        pulls = [repo.open_pull_request({f"src/{first + n}.py": "x"}) for n in range(2)]
        for pull in pulls:
            repo.rules.merge_queue_method = ("merge", "squash", "rebase")[pull.number % 3]
            for file in files:
                pull.run(file, PASS)
            group = repo.enqueue([pull])
            for file in files:
                group.run(file, FAIL if (pull.number, file) == (50, files[0]) else PASS)
            group.merge()
        person.github.clock.advance(600)

    pulls = person.run("backtest", "acme/shop", "--json").json["pulls"]
    calls = len(person.github.calls)
    person.run("backtest", "acme/shop", "--json")

    assert len(pulls) == 100
    assert [each["number"] for each in pulls if each["verdict"] != "proven"] == [50]
    assert calls <= 1500
    assert len(person.github.calls) <= 10
