"""Calls to the running App's API as one user, through the command's own client."""

from truegreen_action.remote.client.http import Client
from truegreen_action.remote.connection import Connection


def connection_as(gate, repository, login="author", token=None):
    token = token or gate.github.user_token(login)
    return Connection(Client(gate.url, token, tries=1), repository.full_name)
