"""A developer's clone of a simulated repository, with `truegreen` pointed at the App."""

from structlog.testing import capture_logs

from tests.support.repository import Checkout
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger


class Developer(Checkout):
    """Signed in by TRUEGREEN_TOKEN. Change `variables` for any other way."""

    def __init__(self, gate, repository, folder, login="author"):
        super().__init__(folder / "clone")
        self.repository = repository
        folder.mkdir(parents=True, exist_ok=True)
        Checkout(folder).git("clone", "--quiet", "--template=", repository.clone_url, self.root)
        self.git("config", "truegreen.repository", repository.full_name)
        self.variables = {
            "TRUEGREEN_APP_URL": gate.url,
            "TRUEGREEN_TOKEN": gate.github.user_token(login),
            "TRUEGREEN_CONFIG_DIR": str(folder / "config"),
        }

    @property
    def ledger(self):
        return Ledger.of(Repository.open(self.root))

    def truegreen(self, *words, **variables):
        with capture_logs():  # the App shares this process, and would log into the command's output
            return super().truegreen(*words, **self.variables | variables)

    def start(self, *words, **variables):
        return super().start(*words, **self.variables | variables)

    def sync(self, *words, **variables):
        return self.truegreen("sync", "--json", *words, **variables)

    def push(self):
        self.git("push", "--quiet", "origin", "HEAD")
        self.repository.receive_pushes()
