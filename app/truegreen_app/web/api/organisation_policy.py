"""Serves the organisation's defaults and locks, so that clients define checks as the App does."""

from truegreen_app.gather.organisation import read_organisation
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.users import member_of
from truegreen_core.exchange.organisation import OrganisationPolicy


def show_organisation_policy(call: Call) -> OrganisationPolicy:
    """What the owner's `truegreen-org.yml` says to this repository, and nothing of any other."""
    if call.is_from_job:
        client = call.client(call.verify_job().repository_id)
        return OrganisationPolicy(baseline=read_organisation(client).baseline)
    member = member_of(call)
    client = call.client(member.repository.id)
    baseline = read_organisation(client).baseline
    if baseline and not member.is_of_team and client.describe(baseline.repository).private:
        member.require_write()
    return OrganisationPolicy(baseline=baseline)
