"""Verifies an Actions OIDC token. It proves which job is calling, not that the job is right."""

import re
from datetime import datetime
from typing import Annotated, NewType

import jwt
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from truegreen_app.background.job import Clock
from truegreen_app.evidence.issuer import IssuerKeys
from truegreen_app.gather.receipts import refusals
from truegreen_app.settings import Settings
from truegreen_core.model import GitId
from truegreen_core.receipts.bounds import Name

ALGORITHM = "RS256"
LEEWAY_SECONDS = 30
_PULL_REF = re.compile(r"refs/pull/(\d{1,15})/merge")

_Id = Annotated[int, Field(gt=0, lt=2**53)]  # a string in the token


class _Claims(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    iss: str
    jti: Name = Field(min_length=1)
    exp: datetime
    repository_id: _Id
    repository_owner_id: _Id
    run_id: _Id
    run_attempt: _Id
    check_run_id: _Id | None = None  # Enterprise Server does not give it
    event_name: str
    sha: GitId
    ref: str = ""
    environment: str | None = None
    workflow_ref: str  # "owner/repo/.github/workflows/ci.yml@ref"

    @property
    def pull_number(self) -> int | None:
        found = _PULL_REF.fullmatch(self.ref)
        return int(found[1]) if found else None


# Only `TokenVerifier.verify` makes one. Whoever stores something by it must also spend its `jti`.
VerifiedClaims = NewType("VerifiedClaims", _Claims)


class TokenVerifier:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings = settings
        self._keys = IssuerKeys(settings.oidc_issuer, clock)

    def verify(self, unverified_token: str) -> VerifiedClaims:
        audience = self._settings.public_url
        if not audience:
            raise refusals.no_audience()
        try:
            claims = jwt.decode(
                unverified_token,
                self._key_for(unverified_token),
                algorithms=[ALGORITHM],
                issuer=self._settings.oidc_issuer,
                audience=audience,
                leeway=LEEWAY_SECONDS,
                options={"require": ["iss", "iat", "exp", "aud"], "strict_aud": True},
            )
            return VerifiedClaims(_Claims.model_validate(claims))
        # PyJWT checks the signature first, so only a genuine token is told what else is wrong.
        except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
            raise refusals.token_expired() from None
        except jwt.InvalidAudienceError:
            raise refusals.token_audience(audience) from None
        except (jwt.PyJWTError, ValidationError):
            raise refusals.token_invalid() from None

    def _key_for(self, unverified_token: str) -> jwt.PyJWK:
        """What cannot be this issuer's is refused before any key is fetched."""
        unverified = jwt.decode_complete(unverified_token, options={"verify_signature": False})
        header, issuer = unverified["header"], unverified["payload"].get("iss")
        is_plausible = issuer == self._settings.oidc_issuer and header.get("alg") == ALGORITHM
        if is_plausible and "kid" in header and (key := self._keys.find(header["kid"])):
            return key
        raise refusals.token_invalid()
