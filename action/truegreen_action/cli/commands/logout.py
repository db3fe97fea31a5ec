"""`truegreen logout`: forget the token for an App, and turn sync off in this checkout."""

import argparse
import os
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.git.repository import Repository
from truegreen_action.remote.address import URL_SETTING, URL_VARIABLE, app_address
from truegreen_action.remote.client.http import checked_address
from truegreen_action.remote.credentials import forget_credential
from truegreen_action.remote.tokens import TOKEN_VARIABLE
from truegreen_core.errors import TruegreenError

SUMMARY = "Forget the stored token for a Truegreen App."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--app-url", metavar="URL", help=f"the App's address; also ${URL_VARIABLE}")


def run(arguments: argparse.Namespace) -> int:
    repository = Repository.find(Path.cwd())
    address = arguments.app_url or app_address(repository)
    if address is None:
        raise TruegreenError("No App is configured here. Name one with `--app-url URL`.")
    url = checked_address(address)
    forgotten = forget_credential(url)
    own_setting = repository and repository.ask("config", "--local", "--get", URL_SETTING)
    if repository and own_setting and own_setting.rstrip("/") == url:
        repository.git("config", "--local", "--unset-all", URL_SETTING)
    if arguments.json:
        print_json({"app_url": url, "forgotten": forgotten})
        return exit_codes.GREEN
    if forgotten:
        print_text(f"Signed out of {url}. The token stays valid until you revoke it on GitHub.")
    else:
        print_text(f"No token was stored for {url}.")
    if os.environ.get(TOKEN_VARIABLE):
        print_text(f"${TOKEN_VARIABLE} is still set, and is still used.")
    return exit_codes.GREEN
