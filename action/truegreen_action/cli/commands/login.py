"""`truegreen login`: sign in to an App, and point this checkout at it."""

import argparse
import os
import sys
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.git.repository import Repository
from truegreen_action.remote.address import URL_SETTING, URL_VARIABLE, app_address
from truegreen_action.remote.client.http import Client, checked_address
from truegreen_action.remote.credentials import Credential, credential_path, save_credential
from truegreen_action.remote.device_flow import DeviceCode, sign_in
from truegreen_action.remote.tokens import TOKEN_VARIABLE
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.identity import SIGN_IN_ROUTE, USER_ROUTE, Identity, SignInOffer

SUMMARY = "Sign in to a Truegreen App with your GitHub account."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--app-url", metavar="URL", help=f"the App's address; also ${URL_VARIABLE}")
    parser.add_argument(
        "--with-token", action="store_true", help="read a GitHub token from standard input"
    )


def run(arguments: argparse.Namespace) -> int:
    repository = Repository.find(Path.cwd())
    address = arguments.app_url or app_address(repository)
    if address is None:
        raise TruegreenError("No App is configured. Run `truegreen login --app-url URL`.")
    url = checked_address(address)
    # Asked first, so that a mistyped address gets no token.
    offer = Client(url).get(SIGN_IN_ROUTE).read(SignInOffer)
    given = "" if arguments.with_token else os.environ.get(TOKEN_VARIABLE, "").strip()
    if arguments.with_token or given:
        credential = Credential(app_url=url, token=given or _token_on_stdin())
    else:
        credential = sign_in(url, offer, _show)
    user = Client(url, credential.token).get(USER_ROUTE).read(Identity)
    if not given:
        save_credential(credential)
    if repository and arguments.app_url:
        repository.git("config", "--local", "--replace-all", URL_SETTING, url)
    stored = None if given else str(credential_path(url))
    if arguments.json:
        print_json({"app_url": url, "user": user.login, "token_file": stored})
        return exit_codes.GREEN
    print_text(f"Signed in to {url} as {user.login}.")
    print_text(f"The token is in {stored}." if stored else f"The token stays in ${TOKEN_VARIABLE}.")
    if repository is None:
        print_text(f"In each checkout that should use it, run `git config {URL_SETTING} {url}`.")
    return exit_codes.GREEN


def _token_on_stdin() -> str:
    token = sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()
    if not token:
        raise TruegreenError(
            "Standard input has no token. Try `gh auth token | truegreen login --with-token`."
        )
    return token


def _show(code: DeviceCode) -> None:
    print_text(f"Open {code.verification_uri} and enter the code {code.user_code}", sys.stderr)
