"""Hides secrets in the texts that a receipt keeps."""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus

MASK = "***"
_SHORTEST_SECRET = 6  # masking a shorter value would deface ordinary words and numbers

_SECRET_NAME = re.compile(
    r"TOKEN(?!IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|COOKIE"
    r"|(?:^|[_-])(?:KEY|PASS|PAT|AUTH|AUTHORIZATION|DSN)(?:$|[_-])|_PWD$",
    re.IGNORECASE,
)
_PLACE_OF_A_SECRET = re.compile(r"_(?:SOCK|FILE|PATH|DIR)$", re.IGNORECASE)
# Each starts with plain text, which `re` finds many times faster than any of several.
_TOKENS = (
    r"gh[pousr]_[\w.-]{20,}",
    r"github_pat_\w{20,}",
    r"glpat-[\w-]{20,}",
    r"npm_[A-Za-z0-9]{30,}",
    r"pypi-[\w-]{50,}",
    r"A(?:[KS]IA[A-Z0-9]{16}|Iza[\w-]{35})",
    r"xox[a-z]-[\w-]{10,}",
    r"sk_(?<=\bsk_)(?:live|test)_\w{16,}",
    r"rk_(?<=\brk_)(?:live|test)_\w{16,}",
    r"sk-(?<=\bsk-)[\w-]{20,}",
    r"eyJ(?<=\beyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]*-----|\Z)",
)
# Each keeps the text that shows what was hidden.
_INTRODUCED_SECRETS = (
    r"(://[^\s/:@]*:)[^\s/@]+(?=@)",
    r"""([aA](?i:uthorization["']?[:=] ?["']?(?:bearer|basic|token) ))[\w.~+/=-]+""",
    r"(::add-mask::).+",
)


def _replaced(patterns: tuple[str, ...], replacement: str, text: str) -> str:
    """In one pass, so that a token inside another cannot leave a part of the outer one."""
    if any(re.search(each, text) for each in patterns):
        return re.sub("|".join(patterns), replacement, text)
    return text


def _forms(secret: str) -> Iterator[str]:
    """The secret as it is, and as programs encode it in URLs, JSON and headers."""
    raw = secret.encode(errors="replace")
    yield from (secret, quote(raw), quote(raw, safe=""), quote_plus(raw), raw.hex())
    yield from (json.dumps(secret)[1:-1], repr(secret)[1:-1])
    for before in range(3):
        # Base64 joins bytes in threes, so only these characters do not depend on its neighbours.
        own = slice((before * 8 + 5) // 6, (before + len(raw)) * 8 // 6)
        for encode in (b64encode, urlsafe_b64encode):
            yield encode(bytes(before) + raw).decode()[own]


class Masker:
    def __init__(self, environment: Mapping[str, str]) -> None:
        lines = {
            line.strip()
            for name, value in environment.items()
            if _SECRET_NAME.search(name) and not _PLACE_OF_A_SECRET.search(name)
            for line in value.splitlines()
        }
        secrets = (line for line in lines if len(line) >= _SHORTEST_SECRET)
        forms = {form for each in secrets for form in _forms(each) if len(form) >= _SHORTEST_SECRET}
        self._secrets = sorted(forms, key=len, reverse=True)

    @property
    def longest_secret(self) -> int:
        return len(self._secrets[0]) if self._secrets else 0

    def mask(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return _replaced(_INTRODUCED_SECRETS, rf"\1\2\3{MASK}", _replaced(_TOKENS, MASK, text))
