"""What `check` and `backtest` share: their target, options, token and errors."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_cache_path

from truegreen_app.admin.trial.judge import Trial
from truegreen_app.admin.trial.reader import Reader
from truegreen_app.admin.trial.report.terminal import Progress, printable
from truegreen_app.admin.trial.token import Token, explained, find_token, host_of
from truegreen_app.github.errors import GitHubError
from truegreen_app.github.replies import RepositoryReply
from truegreen_app.github.users import UserClient
from truegreen_app.settings import load_settings
from truegreen_core.documents.yaml import MAX_BYTES
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.load import extends_reference, load_policy

# Also as it is copied from a browser or a remote.
_TARGET = re.compile(
    r"(?:(?:https?://|git@|(?=[\w-]+\.[\w.:-]+/))(?P<host>[\w.-]+(?::\d+)?)[/:])?(?P<owner>[\w-]+)"
    r"(?:/(?P<repository>[\w.-]+?)(?:\.git)?"
    r"(?:(?:#|/pulls?/)(?P<number>\d{1,10})(?:[/?#]\S*)?)?)?/?",
    re.ASCII,
)
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


def without_credentials(text: str) -> str:
    """A remote's address may hold a token, which no message may repeat."""
    return _CREDENTIALS.sub("", text)


@dataclass(frozen=True)
class Target:
    owner: str
    repository: str | None
    number: int | None
    host: str | None

    @classmethod
    def parse(cls, text: str) -> "Target | None":
        found = _TARGET.fullmatch(text.strip())
        if found is None:
            return None
        number = int(found["number"]) if found["number"] else None
        return cls(found["owner"], found["repository"], number, found["host"])

    @property
    def name(self) -> str:
        return f"{self.owner}/{self.repository}" if self.repository else self.owner


@dataclass(frozen=True)
class Connection:
    reader: Reader
    token: Token
    progress: Progress
    start_grace_seconds: float
    policy: bytes | None

    def trial(self, repository: RepositoryReply) -> Trial:
        return Trial(self.reader, repository, self.start_grace_seconds, self.policy)

    def repository(self, name: str) -> RepositoryReply:
        with self.asking_for(f"repository {name}"):
            return UserClient(self.reader.session).repository(name)

    @contextmanager
    def asking_for(self, name: str) -> Iterator[None]:
        try:
            yield
        except GitHubError as error:
            raise TruegreenError(self.explained(error, name)) from None

    def explained(self, error: GitHubError, name: str) -> str:
        return printable(explained(error, self.token, name)).replace(self.token.value, "***")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy", type=Path, metavar="FILE", help="judge by this policy, not the repository's"
    )
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    parser.epilog = (
        "It only reads from GitHub, with the token in GH_TOKEN or GITHUB_TOKEN, else that of"
        " `gh auth token`. For Enterprise Server, set TRUEGREEN_GITHUB_API_URL."
    )


@contextmanager
def connect(target: Target, policy_file: Path | None) -> Iterator[Connection]:
    settings = load_settings()
    api_url = settings.github_api_url
    hosts = (host_of(api_url).lower(), urlsplit(settings.github_url).netloc.lower())
    if target.host and target.host.lower().removeprefix("www.") not in hosts:
        raise TruegreenError(
            f"That address is on {target.host}, but the token would go to {api_url}."
            " Set TRUEGREEN_GITHUB_API_URL to that server's API, which ends in /api/v3."
        )
    policy = _read_policy(policy_file) if policy_file else None
    token, progress = find_token(api_url), Progress(sys.stderr)
    cache = user_cache_path("truegreen") / "github"
    with closing(Reader(api_url, token.value, cache, progress.announce)) as reader:
        try:
            yield Connection(reader, token, progress, settings.start_grace_seconds, policy)
        finally:
            progress.clear()


def _read_policy(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise TruegreenError(f"Cannot read the policy {file}: {error.strerror}.") from None
    if not extends_reference(str(file), content):  # else it is read with its parent, from GitHub
        load_policy(str(file), content)
    return content
