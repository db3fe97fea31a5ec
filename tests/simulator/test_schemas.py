"""Replies and webhooks fit the models that githubkit generates from GitHub's own description."""

import githubkit
import pytest
from githubkit.webhooks import parse

from truegreen_simulator.state.webhooks import PERMISSION_FOR_EVENT

BUTTON = {"label": "Again", "description": "Run it again", "identifier": "again"}


@pytest.fixture
def story(github, repo, pr, api):
    """One of everything happens."""
    github.app.events.append("status")
    repo.rules.require("truegreen", app_id=github.app.id)
    repo.rules.protect("main", "test")
    repo.create_branch("next")
    pr.push({"src/cart.py": None, "src/basket.py": "a\nb\nc\nd\ne\n"})
    pr.label("ready")
    pr.label("urgent")
    pr.edit_title("Add tax")
    pr.convert_to_draft()
    pr.mark_ready()
    pr.change_base("next")
    pr.change_base("main")
    pr.review().dismiss()
    pr.comment("First").edit("Second")
    pr.comment("Gone").delete()
    pr.close()
    pr.reopen()
    called = {"acme/tools/.github/workflows/x.yml@main": repo.tip()}
    run = pr.run(
        "ci.yml", {"a": "success", "b": "failure", "c": "skipped"}, referenced_workflows=called
    )
    run.rerun_failed().upload_artifact("receipt", {"receipt.json": "{}"})
    run.request_deployment()
    run.cancel()
    pr.start_run("broken.yml").fail_to_start()
    repo.open_pull_request({"x": "1"}, fork=True).start_run("ci.yml", awaiting_approval=True)
    body = {"name": "gate", "head_sha": pr.head, "conclusion": "failure", "actions": [BUTTON]}
    api.post("/check-runs", json=body).raise_for_status()
    pr.check().press("again")
    pr.check().rerequest()
    repo.checks.rerequest_suite(pr.head)
    repo.checks.post_status(pr.head, "lint")
    repo.enqueue(repo.open_pull_request({"y": "1"})).merge()
    repo.tag("v1", message="One")
    repo.release("v1")
    return run


def test_every_webhook_fits_its_model(github, repo, story):
    repo.rename("store")
    repo.set_private(True)
    github.create_repository("acme/other").uninstall()
    repo.transfer("umbrella")
    repo.installation.suspend()
    repo.installation.unsuspend()
    repo.uninstall()
    github.revoke_authorization("author")
    assert {each.event for each in github.webhooks.emitted} >= set(PERMISSION_FOR_EVENT)
    assert misfits((parse, each.event, each.body) for each in github.webhooks.emitted) == []


def misfits(calls):
    errors = []
    for function, *arguments in calls:
        try:
            result = function(*arguments)
            assert getattr(result, "parsed_data", result)
        except (ValueError, AssertionError, githubkit.exception.RequestFailed) as error:
            errors.append(f"{function.__name__}: {str(error)[:700]}")
    return errors


def client(github, auth):
    return githubkit.GitHub(auth, base_url=github.api_url, trust_env=False, ssl_verify=False)


def test_every_repository_reply_fits_its_model(github, repo, pr, story):
    with client(github, github.installation_token(repo.installation)) as kit:
        rest = kit.rest
        calls = [
            (rest.repos.get,),
            (rest.repos.get_collaborator_permission_level, "maintainer"),
            (rest.repos.get_branch_rules, "main"),
            (rest.repos.get_branch, "main"),
            (rest.repos.list_tags,),
            (rest.repos.list_deployments,),
            (rest.repos.list_commits,),
            (rest.repos.compare_commits, f"main...{pr.head}"),
            (rest.repos.get_content, "src"),
            (rest.repos.get_content, "src/cart.py"),
            (rest.repos.list_pull_requests_associated_with_commit, pr.head),
            (rest.repos.list_commit_statuses_for_ref, pr.head),
            (rest.git.get_ref, "heads/main"),
            (rest.git.list_matching_refs, "tags/"),
            (rest.git.get_commit, pr.merge_commit),
            (rest.git.get_tag, repo.refs["refs/tags/v1"]),
            (rest.git.get_tree, "main"),
            (rest.git.get_blob, repo.objects.find(pr.head, "src/tax.py").sha),
            (rest.pulls.list,),
            *((rest.pulls.get, number) for number in repo.pulls),
            (rest.pulls.list_files, 1),
            (rest.pulls.list_commits, 1),
            (rest.pulls.list_reviews, 1),
            (rest.issues.list_events_for_timeline, 1),
            (rest.issues.list_comments, 1),
            (rest.actions.list_repo_workflows,),
            (rest.actions.list_workflow_runs_for_repo,),
            (rest.actions.get_workflow_run, story.id),
            (rest.actions.list_jobs_for_workflow_run, story.id),
            (rest.actions.list_workflow_run_artifacts, story.id),
            (rest.checks.list_for_ref, pr.head),
        ]
        assert misfits((call, "acme", "shop", *more) for call, *more in calls) == []


def test_githubkit_authenticates_as_the_app_and_as_a_user(github, repo, receiver):
    repo.commit("main", {"a": "1"})
    auth = githubkit.AppAuthStrategy(github.app.id, github.app.private_key)
    ways = (auth, auth.as_installation(repo.installation.id), github.user_token("author"))
    clients = [client(github, way) for way in ways]
    app, installed, user = clients[0].rest.apps, clients[1].rest.apps, clients[2].rest
    calls = [
        (app.get_authenticated,),
        (app.list_installations,),
        (app.get_repo_installation, "acme", "shop"),
        (app.get_webhook_config_for_app,),
        (app.list_webhook_deliveries,),
        (installed.list_repos_accessible_to_installation,),
        (user.users.get_authenticated,),
        (user.apps.list_installations_for_authenticated_user,),
        (user.apps.list_installation_repos_for_authenticated_user, repo.installation.id),
    ]
    assert misfits(calls) == []
