"""Runs every check of `truegreen-app doctor`, as far as each earlier one allows."""

from contextlib import closing
from dataclasses import dataclass, field

from truegreen_app.admin.setup import diagnosis
from truegreen_app.admin.setup.diagnosis import Result, fault, ok, warning
from truegreen_app.admin.setup.preview import ExpectedName, preview
from truegreen_app.github.client import App, GitHubApp, RepositoryClient
from truegreen_app.github.errors import (
    BadCredentialsError,
    ForbiddenError,
    GitHubError,
    NotFoundError,
    RejectedError,
    UnreachableError,
)
from truegreen_app.settings import Settings, SettingsError, load_credentials

RUNS_SEARCHED = 10  # for an artifact to try


@dataclass
class Examination:
    results: list[Result] = field(default_factory=list)
    expected_jobs: list[ExpectedName] = field(default_factory=list)

    @property
    def is_healthy(self) -> bool:
        return all(result.status != "fault" for result in self.results)


def examine(settings: Settings, full_name: str | None) -> Examination:
    try:
        credentials = load_credentials(settings)
    except SettingsError as error:
        return Examination([fault("credentials", str(error), "Correct that, and try again.")])
    if credentials is None:
        found = f"There are none, in the environment or in {settings.credentials_file}."
        fix = "Run `truegreen-app serve` and open the link that it prints."
        return Examination([fault("credentials", found, fix)])
    report = Examination()
    key = credentials.private_key.get_secret_value()
    with closing(GitHubApp(credentials.app_id, key, settings.github_api_url)) as github:
        try:
            if app := _examine_app(report, github, settings):
                _examine_installations(report, github, app, full_name)
        except UnreachableError as error:
            fix = f"{error.remedy} If that is the wrong host, correct TRUEGREEN_GITHUB_URL."
            report.results.append(fault("github", str(error), fix))
        except GitHubError as error:
            fix = "Mend any fault above, check TRUEGREEN_GITHUB_API_URL and the network, and retry."
            report.results.append(fault("github", str(error), fix))
    return report


def _examine_app(report: Examination, github: GitHubApp, settings: Settings) -> App | None:
    try:
        app = github.describe()
    except (BadCredentialsError, NotFoundError) as error:
        fix = "Check the App's id, that the key is one of its keys, and this machine's clock."
        report.results.append(fault("credentials", str(error), fix))
        return None
    report.results += [
        ok("credentials", f"GitHub knows them as the App {app.name} (id {app.id})."),
        diagnosis.check_permissions(app),
        diagnosis.check_events(app),
    ]
    report.results += diagnosis.check_webhook(github, settings)
    try:
        github.reach_issuer(settings.oidc_issuer)
    except UnreachableError as error:
        found = f"{error} Jobs cannot ask the App what to reuse."
        report.results.append(warning("issuer", found, error.remedy))
    return app


def _examine_installations(
    report: Examination, github: GitHubApp, app: App, full_name: str | None
) -> None:
    if full_name is None:
        results = [diagnosis.check_installation(each, app) for each in github.installations()]
        report.results += results or [diagnosis.not_installed(app, "anywhere")]
        return
    try:
        installation = github.installation_on(full_name)
    except NotFoundError:
        report.results.append(diagnosis.not_installed(app, f"on {full_name}, if that exists"))
        return
    report.results.append(diagnosis.check_installation(installation, app))
    if not installation.suspended_at:
        _examine_repository(report, github, installation.id, full_name)


def _examine_repository(
    report: Examination, github: GitHubApp, installation_id: int, full_name: str
) -> None:
    repository = github.repository_named(installation_id, full_name)
    client = github.repository(installation_id, repository.id, repository.full_name)
    branch = repository.default_branch
    report.results.append(diagnosis.check_enforcement(client, branch, github.app_id))
    try:
        results, report.expected_jobs = preview(client, repository)
    except (NotFoundError, RejectedError) as error:
        results = [fault("workflows", str(error), f"Push a first commit to {branch}.")]
    report.results += results
    report.results += _try_an_artifact(client)


def _try_an_artifact(client: RepositoryClient) -> list[Result]:
    """Receipts are read from artifacts, which lie on another host than the API."""
    runs = client.actions.recent_runs
    try:
        listed = (each for run in runs(RUNS_SEARCHED) for each in client.artifacts.of_run(run.id))
        if (artifact := next((each for each in listed if not each.expired), None)) is None:
            return []
        client.artifacts.download(artifact.id, 1)
    except UnreachableError as error:
        return [fault("artifacts", str(error), error.remedy)]
    except (ForbiddenError, NotFoundError):  # a lacking permission has been reported already
        return []
    return [ok("artifacts", "The service can download artifacts.")]
