"""Finds what the organisation's file says to this repository: a user's copy, else the App."""

import os
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from truegreen_action.git.repository import Repository
from truegreen_action.remote.address import NotConfiguredError, is_offline, repository_name
from truegreen_action.remote.connection import Connection, connect
from truegreen_action.runner.spare_copies import ORGANISATION_VARIABLE, keep, organisation_copy
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.organisation import ORGANISATION_POLICY_ROUTE, OrganisationPolicy
from truegreen_core.policy.baseline import Baseline

_REQUEST_SECONDS = 5
_FRESH_SECONDS = 60


def baseline_from_variable(full_name: str) -> Baseline | None:
    """Raises InvalidFileError."""
    if not (path := os.environ.get(ORGANISATION_VARIABLE)):
        return None
    from truegreen_core.policy.organisation import load_organisation

    return load_organisation(path, Path(path).read_bytes()).baseline(full_name)


def fetch_baseline(connection: Connection) -> Baseline | None:
    reply = connection.client.get(connection.route(ORGANISATION_POLICY_ROUTE))
    return _understood(reply.read(OrganisationPolicy).baseline)


def local_baseline(folder: Path, *, offline: bool) -> Baseline | None:
    """The last copy serves for a minute, offline, and whenever the App gives no answer."""
    repository = Repository.find(folder)
    if os.environ.get(ORGANISATION_VARIABLE):
        with suppress(NotConfiguredError):
            return baseline_from_variable(repository_name(repository) if repository else "")
        return baseline_from_variable("")
    if repository is None:
        return None
    copy = organisation_copy(repository)
    is_fresh = copy.exists() and 0 <= time.time() - copy.stat().st_mtime < _FRESH_SECONDS
    if not (is_fresh or offline or is_offline()):
        # Commands that need the App say what is wrong with it.
        with suppress(TruegreenError):
            connection = connect(repository, timeout=_REQUEST_SECONDS, tries=1)
            if connection is None:
                return None
            fetched = OrganisationPolicy(baseline=fetch_baseline(connection))
            keep(copy, fetched.model_dump_json().encode())
            return fetched.baseline
    try:
        return _understood(OrganisationPolicy.model_validate_json(copy.read_bytes()).baseline)
    except (OSError, ValidationError):
        return None


def _understood(baseline: Baseline | None) -> Baseline | None:
    try:
        return baseline if baseline and baseline.policy else None
    except ValidationError:
        raise TruegreenError("The App's defaults need a newer Truegreen. Upgrade it.") from None
