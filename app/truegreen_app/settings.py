"""The service's settings and the App's credentials, from `TRUEGREEN_…` variables."""

import os
import ssl
from enum import StrEnum
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qs, unquote, urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from truegreen_app.logs import hide
from truegreen_core.errors import TruegreenError

PREFIX = "TRUEGREEN_"
_FROM_ENVIRONMENT = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)
_GITHUB_COM = "https://github.com"
_GITHUB_COM_API = "https://api.github.com"
_GITHUB_COM_ISSUER = "https://token.actions.githubusercontent.com"
POSTGRESQL_SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")
_SECRETS = ("private_key", "webhook_secret", "second_webhook_secret", "client_secret")


class SettingsError(TruegreenError):
    """A setting or credential that cannot be used. Its text never holds the value."""


def _web_address(text: str) -> str:
    parts = urlsplit(text)
    if text and (parts.scheme not in ("http", "https") or not parts.hostname):
        raise ValueError("must be an address that starts with https:// or http://")
    return text.rstrip("/")


WebAddress = Annotated[str, AfterValidator(_web_address)]


def _is_github_com(github_url: str) -> bool:
    return urlsplit(github_url).hostname in ("github.com", "www.github.com")


def _services_of(github_url: str) -> tuple[str, str]:
    """The addresses of the API, and of the issuer of Actions' tokens."""
    host = urlsplit(github_url).hostname or ""
    if _is_github_com(github_url):
        return _GITHUB_COM_API, _GITHUB_COM_ISSUER
    if host.endswith(".ghe.com"):  # Enterprise Cloud with data residency
        return f"https://api.{host}", f"https://token.actions.{host}"
    return f"{github_url}/api/v3", f"{github_url}/_services/token"


class Role(StrEnum):
    WEB = "web"
    WORKER = "worker"
    ALL = "all"

    @property
    def runs_jobs(self) -> bool:
        return self is not Role.WEB


class Settings(BaseSettings):
    model_config = _FROM_ENVIRONMENT

    data_dir: Path = Field(default_factory=lambda: user_data_path("truegreen"))
    database_url: str = Field("", repr=False)
    database_connections: int = Field(30, ge=15, le=1_000)  # the most that one process opens
    public_url: WebAddress = ""
    manual_url: WebAddress = ""  # the page that explains finding codes
    github_url: WebAddress = _GITHUB_COM
    github_api_url: WebAddress = ""
    oidc_issuer: WebAddress = ""
    start_grace_seconds: float = Field(300, ge=0, le=86_400)
    sweep_seconds: float = Field(60, gt=0, le=86_400)
    role: Role = Role.ALL
    takeover_seconds: float = Field(30, ge=1, le=3_600)  # of silence, until a replica is replaced
    redelivery_seconds: float = Field(300, ge=0, le=86_400)  # 0 turns it off
    shutdown_delay_seconds: int = Field(0, ge=0, le=300)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    trusted_proxies: str = "127.0.0.1,::1"
    metrics_token: SecretStr = SecretStr("")
    # Requests in a minute. 0 turns one off.
    rate_limit_per_caller: int = Field(600, ge=0)
    rate_limit_per_address: int = Field(6_000, ge=0)
    rate_limit_failed_sign_ins: int = Field(30, ge=0)

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_lower_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("trusted_proxies")
    @classmethod
    def _are_networks(cls, text: str) -> str:
        try:
            return ",".join(str(ip_network(each.strip(), strict=False)) for each in text.split(","))
        except ValueError:
            raise ValueError("must be addresses or networks, such as 10.0.0.0/8,::1") from None

    @field_validator("database_url")
    @classmethod
    def _is_a_supported_database(cls, url: str) -> str:
        if url and not url.startswith(("sqlite:///", *POSTGRESQL_SCHEMES)):
            raise ValueError("must start with sqlite:/// or postgresql://")
        if url in ("sqlite:///", "sqlite:///:memory:"):
            raise ValueError("must name a file, because evidence has to outlive the process")
        return url

    @model_validator(mode="after")
    def _derive_defaults(self) -> Self:
        api_url, issuer = _services_of(self.github_url)
        self.data_dir = self.data_dir.expanduser().absolute()
        self.database_url = self.database_url or f"sqlite:///{self.data_dir / 'truegreen.db'}"
        self.github_api_url = self.github_api_url or api_url
        self.oidc_issuer = self.oidc_issuer or issuer
        return self

    @property
    def is_on_github_com(self) -> bool:
        return _is_github_com(self.github_url)

    @property
    def findings_url(self) -> str:
        """The App's own page, unless another is set. Empty without a public address."""
        return self.manual_url or (self.public_url and f"{self.public_url}/findings")

    @property
    def credentials_file(self) -> Path:
        return self.data_dir / "credentials.json"


class Credentials(BaseModel):
    """What GitHub issued for the App. `credentials.json` holds the same names."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    app_id: PositiveInt
    private_key: SecretStr
    webhook_secret: SecretStr = Field(min_length=1)
    client_id: str = ""
    client_secret: SecretStr = SecretStr("")
    second_webhook_secret: SecretStr = SecretStr("")  # accepted too, while the secret is changed

    @model_validator(mode="after")
    def _stay_out_of_the_log(self) -> Self:
        hide(*(getattr(self, name).get_secret_value() for name in _SECRETS))
        return self

    @property
    def webhook_keys(self) -> list[bytes]:
        secrets = (self.webhook_secret, self.second_webhook_secret)
        return [secret.get_secret_value().encode() for secret in secrets if secret]

    @field_validator("private_key")
    @classmethod
    def _is_an_rsa_key(cls, key: SecretStr) -> SecretStr:
        # Many hosts allow one line for a variable, so people write its line breaks as \n.
        pem = key.get_secret_value().replace("\\n", "\n")
        try:
            loaded = load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            loaded = None
        if not isinstance(loaded, RSAPrivateKey):
            raise ValueError("must be the whole text of the .pem file that GitHub generated")
        return SecretStr(pem)


class CredentialVariables(BaseSettings):
    model_config = _FROM_ENVIRONMENT

    app_id: str | None = None
    private_key: str | None = None
    private_key_file: Path | None = None
    webhook_secret: str | None = None
    webhook_secret_file: Path | None = None
    second_webhook_secret: str | None = None
    second_webhook_secret_file: Path | None = None
    client_id: str | None = None
    client_secret: str | None = None
    client_secret_file: Path | None = None


def load_settings() -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        raise SettingsError(_describe(error)) from None
    hide(*_database_passwords(settings.database_url), settings.metrics_token.get_secret_value())
    _require_readable_authorities()
    return settings


def _require_readable_authorities() -> None:
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except OSError as error:
            cause = f"{file} cannot be read as certificates in PEM form ({error.strerror})"
            raise SettingsError(f"SSL_CERT_FILE: {cause}.") from None


def _database_passwords(url: str) -> list[str]:
    written = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
    in_query = parse_qs(url.rpartition("?")[2]).get("password", [])
    return [written, unquote(written), *in_query, os.environ.get("PGPASSWORD", "")]


def load_credentials(settings: Settings) -> Credentials | None:
    """The environment's if it has any, else those that the setup page stored, else None."""
    if variables := CredentialVariables().model_dump(exclude_none=True):
        return _from_variables(variables)
    stored = settings.credentials_file
    if not stored.exists():
        return None
    try:
        return Credentials.model_validate_json(_read(stored))
    except ValidationError as error:
        raise SettingsError(_describe(error, stored)) from None


def _from_variables(variables: dict[str, Any]) -> Credentials:
    for name in _SECRETS:
        if file := variables.pop(f"{name}_file", None):
            if name in variables:
                variable = PREFIX + name.upper()
                raise SettingsError(f"Set {variable} or {variable}_FILE, not both.")
            variables[name] = _read_secret(name, file.expanduser())
    try:
        return Credentials(**variables)
    except ValidationError as error:
        raise SettingsError(_describe(error)) from None


def _read_secret(name: str, file: Path) -> str:
    if name == "second_webhook_secret" and not file.exists():
        return ""  # it is there only during a change
    return _read(file) if name == "private_key" else _read(file).strip()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None


def _describe(error: ValidationError, file: Path | None = None) -> str:
    lines = []
    for fault in error.errors():
        field = "_".join(map(str, fault["loc"]))
        where = f"{file}: {field}".removesuffix(": ") if file else PREFIX + field.upper()
        cause = "not set" if fault["type"] == "missing" else fault["msg"]
        lines.append(f"{where}: {cause.removeprefix('Value error, ')}.")
    return "\n".join(lines)
