"""Settings and credentials, and the errors that name what is wrong with them."""

import json
import os

import pytest

from truegreen_app.cli.main import main
from truegreen_app.settings import SettingsError, load_credentials, load_settings
from truegreen_simulator.state.apps import App

KEY = App().private_key


@pytest.fixture
def set_variables(monkeypatch, tmp_path):
    def set_variables(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"TRUEGREEN_{name}", str(value))

    for name in [name for name in os.environ if name.startswith("TRUEGREEN_")]:
        monkeypatch.delenv(name)
    set_variables(DATA_DIR=tmp_path, GITHUB_URL="http://127.0.0.1:1/")
    return set_variables


def test_defaults_follow_the_data_folder_and_githubs_address(set_variables, tmp_path):
    settings = load_settings()

    assert settings.database_url == f"sqlite:///{tmp_path / 'truegreen.db'}"
    assert settings.github_api_url == "http://127.0.0.1:1/api/v3"
    assert settings.oidc_issuer == "http://127.0.0.1:1/_services/token"
    assert load_credentials(settings) is None


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"SWEEP_SECONDS": "soon"}, "TRUEGREEN_SWEEP_SECONDS"),
        ({"PUBLIC_URL": "gate.invalid"}, "TRUEGREEN_PUBLIC_URL: must be an address"),
        ({"DATABASE_URL": "mysql://u:hunter2@localhost"}, "TRUEGREEN_DATABASE_URL: must start"),
        ({"APP_ID": 1, "PRIVATE_KEY": KEY}, "TRUEGREEN_WEBHOOK_SECRET: not set"),
        ({"PRIVATE_KEY": "hunter2"}, "TRUEGREEN_PRIVATE_KEY: must be the whole text"),
        ({"PRIVATE_KEY_FILE": "missing.pem"}, "Cannot read missing.pem"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_a_fault_is_named_without_its_value(set_variables, capsys, variables, message):
    set_variables(**variables)

    assert main(["serve"]) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert "hunter2" not in printed


@pytest.mark.parametrize("form", ["one line", "file", "file from Windows"])
def test_the_key_is_read_in_its_usual_forms(set_variables, tmp_path, form):
    file = tmp_path / "key.pem"
    file.write_bytes((KEY if form == "file" else "\ufeff" + KEY.replace("\n", "\r\n")).encode())
    key = (
        {"PRIVATE_KEY": KEY.replace("\n", "\\n")}
        if form == "one line"
        else {"PRIVATE_KEY_FILE": file}
    )
    set_variables(APP_ID=1, WEBHOOK_SECRET="s", **key)

    assert load_credentials(load_settings()).private_key.get_secret_value() == KEY


def test_stored_credentials_are_read_and_a_broken_file_is_named(set_variables):
    settings = load_settings()
    stored = json.dumps({"app_id": 7, "private_key": KEY, "webhook_secret": "s"})
    settings.credentials_file.write_text(stored)
    assert load_credentials(settings).app_id == 7

    settings.credentials_file.write_text(stored[:-9])
    with pytest.raises(SettingsError, match=r"credentials\.json: Invalid JSON"):
        load_credentials(settings)


def test_data_residency_has_its_api_and_issuer_on_hosts_of_their_own(monkeypatch):
    monkeypatch.setenv("TRUEGREEN_GITHUB_URL", "https://Acme.ghe.com/")
    settings = load_settings()
    assert settings.github_api_url == "https://api.acme.ghe.com"
    assert settings.oidc_issuer == "https://token.actions.acme.ghe.com"
    assert not settings.is_on_github_com


def test_authorities_that_cannot_be_read_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(SettingsError, match=r"SSL_CERT_FILE: .*absent\.pem cannot be read"):
        load_settings()
