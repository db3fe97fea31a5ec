import io
import json
import socket
from contextlib import closing

import pytest

from tests.support.canned_server import canned_server
from tests.support.gathering import CI, workflow
from tests.support.private_authority import behind_tls
from truegreen_app.admin.setup.diagnosis import check_enforcement
from truegreen_app.cli.main import main
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.session import ApiSession
from truegreen_app.github.wire import Wire

POLICY = ".github/truegreen.yml"
MATRIX = """
on: {pull_request: {paths: ['src/**']}}
jobs:
  test: {runs-on: x, strategy: {matrix: {py: ['3.11', '3.12']}}, steps: [{run: make}]}
  nightly: {runs-on: x, steps: [{run: make}]}
"""


@pytest.fixture
def repo(bench, monkeypatch, tmp_path):
    github = bench.github
    repo = bench.repository()
    repo.rules.require("truegreen", app_id=github.app.id)
    github.app.webhook_url = f"{github.url}/webhook"
    github.webhooks.hold()
    variables = {
        "DATA_DIR": tmp_path,
        "GITHUB_URL": github.url,
        "GITHUB_API_URL": github.api_url,
        "PUBLIC_URL": github.url,
        "APP_ID": github.app.id,
        "PRIVATE_KEY": github.app.private_key,
        "WEBHOOK_SECRET": github.app.webhook_secret,
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"TRUEGREEN_{name}", str(value))
    return repo


@pytest.fixture
def doctor(repo, capsys):
    def run(*words):
        code = main(["doctor", "--json", *words])
        report = json.loads(capsys.readouterr().out)
        assert code == (0 if report["ok"] else 10)
        return report

    return run


def faults(report):
    return [check for check in report["checks"] if check["status"] == "fault"]


@pytest.mark.parametrize("words", [(), ("acme/shop",), ("https://github.invalid/acme/shop.git",)])
def test_a_sound_set_up_has_nothing_to_fix(doctor, words):
    assert {check["status"] for check in doctor(*words)["checks"]} == {"ok"}


def without_rules(repo):
    repo.rules.rulesets.clear()
    return repo.rules


def with_a_refused_webhook(repo):
    repo.commit("main", {"a": "1"})
    repo.github.webhooks.release()


FAULTS = [
    ("credentials", "401", lambda r: r.github.app.rotate_key(keep_old=False)),
    ("permissions", "Checks (write)", lambda r: r.github.app.permissions.update(checks="read")),
    ("events", "merge_group", lambda r: r.github.app.events.remove("merge_group")),
    ("webhook", "no active", lambda r: setattr(r.github.app, "webhook_url", None)),
    ("webhook", "/other", lambda r: setattr(r.github.app, "webhook_url", f"{r.github.url}/other")),
    ("deliveries", "failed", with_a_refused_webhook),
    ("installation", "not installed", lambda r: r.uninstall()),
    ("installation", "suspended", lambda r: r.installation.suspend()),
    ("enforcement", "No rule", without_rules),
    ("enforcement", "any writer", lambda r: without_rules(r).require("truegreen")),
    ("enforcement", "any writer", lambda r: without_rules(r).protect("main", "truegreen")),
    ("enforcement", "App 7", lambda r: r.rules.require("truegreen", app_id=7)),
    ("policy", "truegreen.yml:1", lambda r: r.commit("main", {POLICY: "mdoe: report"})),
    ("workflows", "b.yml", lambda r: r.commit("main", {".github/workflows/b.yml": "on: push"})),
    ("workflows", "disabled", lambda r: r.actions.disable("ci.yml")),
    ("workflows", "No job", lambda r: r.commit("main", {CI: workflow("{push: {branches: main}}")})),
    ("github", "502", lambda r: r.github.faults.inject(502, times=None, path="/rules/")),
]


@pytest.mark.parametrize(("topic", "words", "spoil"), FAULTS)
def test_each_fault_is_named_with_a_fix(repo, doctor, topic, words, spoil):
    spoil(repo)

    (fault,) = faults(doctor("acme/shop"))

    assert fault["topic"] == topic
    assert words in fault["found"]
    assert fault["fix"]


def test_permissions_that_an_owner_has_not_accepted(repo, doctor):
    repo.installation.accepted_permissions = repo.github.app.permissions | {"actions": "read"}

    assert ["not accepted Actions (write)" in fault["found"] for fault in faults(doctor())] == [
        True
    ]


def test_classic_protection_enforces_too(repo, doctor):
    without_rules(repo).protect("main", "truegreen", app_id=repo.github.app.id)

    assert doctor("acme/shop")["ok"]


def test_without_credentials_it_points_to_setup(doctor, monkeypatch):
    for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"):
        monkeypatch.delenv(f"TRUEGREEN_{name}")

    assert "truegreen-app serve" in faults(doctor())[0]["fix"]


def test_the_expected_jobs_are_listed_less_the_ignored(repo, capsys):
    release = {".github/workflows/release.yml": workflow("{push: {tags: ['v*']}}")}
    repo.commit("main", {CI: MATRIX, POLICY: "workflows: {ignore: 'ci.yml:nightly'}", **release})

    assert main(["doctor", "acme/shop"]) == 0
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "  ci.yml, on pull_request",
        "    test (3.11)  [only when its paths change]",
        "    test (3.12)  [only when its paths change]",
    ]


def test_a_job_name_stays_text_on_an_ascii_terminal(repo, monkeypatch):
    named = workflow().replace("    runs-on", '    name: "größe\\e[2J"\n    runs-on')
    repo.commit("main", {CI: named})
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)

    assert main(["doctor", "acme/shop"]) == 0
    assert terminal.buffer.getvalue().splitlines()[-1] == rb"    gr\xf6\xdfe [2J"


def test_a_private_authority_is_named_and_trusting_it_helps(doctor, repo, monkeypatch, tmp_path):
    with behind_tls(repo.github.url, tmp_path) as url:
        monkeypatch.setenv("TRUEGREEN_GITHUB_API_URL", f"{url}/api/v3")
        monkeypatch.setenv("TRUEGREEN_OIDC_ISSUER", url)
        (fault,) = faults(doctor())
        assert "certificate of GitHub's API at 127.0.0.1 is not trusted" in fault["found"]
        assert "SSL_CERT_FILE" in fault["fix"]

        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert {check["status"] for check in doctor("acme/shop")["checks"]} == {"ok"}


def test_an_issuer_that_cannot_be_reached_is_named(doctor, monkeypatch):
    with socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TRUEGREEN_OIDC_ISSUER", f"http://127.0.0.1:{shut.getsockname()[1]}")
        (check,) = (each for each in doctor()["checks"] if each["status"] != "ok")
    assert "127.0.0.1 (the OIDC issuer)" in check["found"]
    assert "HTTPS_PROXY" in check["fix"]


def test_a_blocked_host_of_artifacts_is_named(doctor, repo):
    repo.open_pull_request({"a": "1"}).start_run("ci.yml").upload_artifact("any", {"a": b"1"})
    repo.github.faults.inject(403, times=None, path="/_services/storage/")
    (fault,) = faults(doctor("acme/shop"))
    assert (fault["topic"], fault["found"][:28]) == ("artifacts", "localhost (GitHub's storage)")

    repo.github.faults.clear()
    assert doctor("acme/shop")["checks"][-1]["found"] == "The service can download artifacts."


def test_rules_that_github_refuses_to_show_give_its_message(repo):
    upgrade = "Upgrade to GitHub Pro or make this repository public to enable this feature."
    with canned_server((403, {"message": upgrade})) as github, closing(Wire(github.url)) as wire:
        client = RepositoryClient(ApiSession(wire), repo.id, repo.full_name, None)
        result = check_enforcement(client, "main", 1)
    assert result.status == "fault"
    assert upgrade in result.found
    assert "import" not in result.fix


@pytest.mark.parametrize(("lock", "said"), [("mode", "locks mode, tests"), ("mood", "last good")])
def test_it_says_how_the_organisations_file_stands(doctor, repo, lock, said):
    repo.github.create_repository("acme/.github", {".github/truegreen-org.yml": f"locked: {lock}"})
    report = doctor("acme/shop")
    assert report["ok"] is (lock == "mode")
    assert any(said in check["found"] for check in report["checks"])


@pytest.mark.parametrize(("inputs", "named"), [("{}", 1), ("{name: dist}", 0)])
def test_a_step_that_would_download_the_receipts_is_named(repo, doctor, inputs, named):
    steps = f"[{{uses: acme/truegreen@v0}}, {{uses: actions/download-artifact@v4, with: {inputs}}}]"
    repo.commit("main", {CI: f"on: pull_request\njobs: {{a: {{runs-on: x, steps: {steps}}}}}"})
    assert json.dumps(doctor("acme/shop")).count("ci.yml:2: This step downloads") == named
