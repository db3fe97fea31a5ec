"""The last step of GitHub's manifest flow, the one call made without credentials."""

from contextlib import closing
from urllib.parse import quote

from pydantic import SecretStr

from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession
from truegreen_app.github.wire import Wire


class RegisteredApp(Reply):
    id: int
    html_url: str
    pem: SecretStr
    client_id: str = ""
    client_secret: SecretStr = SecretStr("")
    webhook_secret: SecretStr | None = None


def convert_manifest(api_url: str, code: str) -> RegisteredApp:
    """GitHub hands out the secrets for a code only once."""
    with closing(Wire(api_url)) as wire:
        path = f"app-manifests/{quote(code, safe='')}/conversions"
        return ApiSession(wire).write("POST", path, RegisteredApp)
