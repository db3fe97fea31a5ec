"""The OIDC issuer's signing keys, cached."""

import threading
from datetime import datetime, timedelta

import httpx
import structlog
from jwt import PyJWK, PyJWKSet, PyJWTError
from pydantic import BaseModel

from truegreen_app.background.job import Clock
from truegreen_app.gather.receipts import refusals

log = structlog.get_logger()

MAX_AGE = timedelta(hours=1)  # so long may a withdrawn key still be trusted
COOLDOWN = timedelta(minutes=1)  # anyone can send a token that names an unknown key
RETRY_AFTER = timedelta(seconds=2)  # while there are no keys, every receipt is turned away
TIMEOUT_SECONDS = 5.0


class _Discovery(BaseModel):
    jwks_uri: str


class _KeySet(BaseModel):
    keys: list[dict[str, object]]


class IssuerKeys:
    def __init__(self, issuer: str, clock: Clock) -> None:
        self._issuer = issuer
        self._clock = clock
        self._keys: dict[str | None, PyJWK] = {}
        self._read_at: datetime | None = None
        self._tried_at: datetime | None = None
        self._refreshing = threading.Lock()

    def find(self, key_id: str) -> PyJWK | None:
        """None if the issuer has no such key. Raises if that cannot be known."""
        if key := self._cached(key_id):
            return key
        with self._refreshing:
            now = self._clock()
            pause = COOLDOWN if self._are_fresh else RETRY_AFTER
            is_due = self._tried_at is None or now - self._tried_at >= pause
            if is_due and not self._cached(key_id):
                self._refresh(now)
            key = self._cached(key_id)
            if key is None and self._read_at != self._tried_at:
                raise refusals.issuer_away()
            return key

    def _cached(self, key_id: str) -> PyJWK | None:
        return self._keys.get(key_id) if self._are_fresh else None

    @property
    def _are_fresh(self) -> bool:
        return self._read_at is not None and self._clock() - self._read_at < MAX_AGE

    def _refresh(self, now: datetime) -> None:
        self._tried_at = now
        try:
            self._keys = {key.key_id: key for key in self._download().keys}
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, PyJWTError) as error:
            log.warning("cannot read the issuer's keys", issuer=self._issuer, cause=str(error))
            self._tried_at = self._clock()  # those who waited out a timeout do not each repeat it
        else:
            self._read_at = now

    def _download(self) -> PyJWKSet:
        never_by_proxy = {"all://127.0.0.1": None, "all://localhost": None}
        with httpx.Client(timeout=TIMEOUT_SECONDS, mounts=never_by_proxy) as http:
            found = http.get(f"{self._issuer}/.well-known/openid-configuration").raise_for_status()
            url = httpx.URL(_Discovery.model_validate_json(found.content).jwks_uri)
            if (url.scheme, url.netloc) != (found.url.scheme, found.url.netloc):
                raise ValueError(f"Its keys are said to be on another host, {url.host}.")
            listed = _KeySet.model_validate_json(http.get(url).raise_for_status().content)
        return PyJWKSet(listed.keys)
