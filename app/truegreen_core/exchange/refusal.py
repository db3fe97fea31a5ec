"""How the App's API says no. The body of every 4xx and 5xx is `{"error": Refusal}`."""

from pydantic import ConfigDict

from truegreen_core.model import Frozen


class Reply(Frozen):
    """The base of what the App sends. An older client ignores what a newer App adds."""

    model_config = ConfigDict(extra="ignore")


class Refusal(Reply):
    code: str
    cause: str
    remedy: str = ""
