"""Which weakenings block, who can approve a loss, and when a review is not enough."""

import pytest

from tests.support.scenarios import PASS, POLICY, workflow

LOSS = workflow(test={"steps": [{"run": "true"}]})
NO_LOSS = workflow(test={"steps": [{"run": "make"}, {"run": "make docs"}]})


@pytest.fixture
def changing(open_pull):
    def changing(policy, change=LOSS):
        pull = open_pull(workflow() | {POLICY: policy}, change)
        pull.repository.collaborators["lead"] = "write"
        pull.run("ci.yml", PASS)
        return pull

    return changing


@pytest.fixture
def with_team(open_pull):
    """The base names a team of the repository's owner, in which `lead` is."""

    def with_team(slug, *, may_read=True):
        repo = open_pull(workflow()).repository
        owner = repo.full_name.partition("/")[0]
        repo.collaborators["lead"] = "write"
        repo.github.teams[f"{owner}/platform"] = ["lead"]
        if not may_read:
            del repo.installation.permissions["members"]
            repo.github.tokens.revoke()
        repo.commit("main", {POLICY: f'mode: enforce\napprovers: ["@{owner}/{slug}"]'})
        pull = repo.open_pull_request(LOSS)
        pull.run("ci.yml", PASS)
        return pull, owner

    return with_team


def test_only_losses_block_where_the_policy_says_so(changing, see):
    see.proven(changing("definition-changes: losses", NO_LOSS), "Proven", "without approval")
    see.needs_approval(changing("definition-changes: losses"), "`test` no longer runs `make`")
    see.needs_approval(changing("", NO_LOSS))


def test_only_an_approver_can_approve_a_loss(changing, see):
    pull = changing('approvers: ["@Lead"]')
    pull.review(by="admin")
    see.needs_approval(pull, "`approvers` (`Lead`)", "`approve` by `admin` had no effect")

    pull.review(by="lead")
    see.proven(pull, "Proven", "`lead` approved")


def test_any_writer_can_approve_what_is_no_loss(changing, see):
    pull = changing("approvers: [lead]", NO_LOSS)
    pull.review()
    see.proven(pull)


def test_a_change_cannot_name_its_own_approver(changing, see):
    pull = changing("approvers: [lead]", {POLICY: "approvers: [lead, maintainer]"})
    pull.review()
    see.needs_approval(pull, "`maintainer` can now approve losses")


def test_a_member_of_a_team_can_approve(with_team, see):
    pull, _ = with_team("platform")
    pull.review()
    see.needs_approval(pull)

    pull.review(by="lead")
    see.proven(pull)


def test_without_the_members_permission_a_team_matches_nobody(with_team, see):
    pull, _ = with_team("platform", may_read=False)
    pull.review(by="lead")
    see.needs_approval(pull, "truegreen.yml:2` matches nobody", "permission Members (read)")

    pull.repository.installation.permissions["members"] = "read"
    pull.review(by="lead")
    see.proven(pull)


def test_a_misspelt_team_can_be_corrected(with_team, see):
    pull, owner = with_team("platfrom")
    pull.review(by="admin")
    see.needs_approval(pull, "truegreen.yml:2` matches nobody", "GitHub has no team")

    repair = pull.repository.open_pull_request({POLICY: f'approvers: ["@{owner}/platform"]'})
    repair.run("ci.yml", PASS)
    repair.review()
    see.needs_approval(repair)
    repair.review(by="admin")
    see.proven(repair)


@pytest.mark.parametrize(("conclusion", "needs_more"), [("failure", True), ("success", False)])
def test_dropping_a_failed_external_check_takes_more_than_a_review(
    changing, see, conclusion, needs_more
):
    pull = changing("external: [{name: scan, app: 7}]", {POLICY: "mode: enforce"})
    pull.repository.checks.post(pull.head, "scan", conclusion, app_id=7)
    pull.review()
    if needs_more:
        see.needs_approval(pull, "a review is not enough")
    else:
        see.proven(pull)
