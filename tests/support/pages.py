"""A person at the pages: a client with cookies, which signs in through the simulated GitHub."""

import html
import re

import httpx

from truegreen_app.web.auth.sessions import BrowserSession
from truegreen_app.web.auth.web_flow import CALLBACK_PATH


def allow_sign_in(gate):
    gate.github.app.callback_urls = [gate.url + CALLBACK_PATH]


def gate_path(subject):
    return f"/repos/{subject.repository.id}/commits/{subject.head}"


def text_of(response):
    """What a reader sees, on one line."""
    assert response.status_code == 200, response.text
    return " ".join(html.unescape(re.sub(r"</?(code|bdi)>|(<[^>]+>)", _gap, response.text)).split())


def _gap(tag):
    return " " if tag[2] else ""


def links_of(response, label=""):
    found = re.findall(rf'<a [^>]*?href="([^"]*)"[^>]*>{re.escape(label)}', response.text)
    return list(map(html.unescape, found))


class Visitor(httpx.Client):
    def __init__(self, gate, login=None):
        # Everything is plain HTTP on loopback, and loading certificates takes time.
        super().__init__(base_url=gate.url, trust_env=False, timeout=30, verify=False)
        self.gate = gate
        allow_sign_in(gate)
        if login:
            assert self.get(self.callback_for(login)).status_code == 303

    def callback_for(self, login, back="/"):
        """The address to which GitHub sends this browser back."""
        authorize = self.get("/auth/start", params={"next": back}).headers["location"]
        return self.post(authorize, data={"login": login}).headers["location"]

    def read(self, path, **query):
        self.gate.settle()
        return text_of(self.get(path, params=query or None))

    def follow(self, path, label):
        self.gate.settle()
        return self.get(links_of(self.get(path), label)[0])

    def submit(self, path, **fields):
        self.gate.settle()
        return self.post(path, data={"csrf": self.csrf_token, **fields})

    @property
    def csrf_token(self):
        """What the session's forms carry, even if this user is offered none."""
        [secret] = (text for name, text in self.cookies.items() if name.endswith("-session"))
        return BrowserSession(secret, "").csrf_token
