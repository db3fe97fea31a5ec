"""What the organisation's file says to a repository, for its jobs and its users' machines."""

from truegreen_core.exchange.refusal import Reply
from truegreen_core.policy.baseline import Baseline

ORGANISATION_POLICY_ROUTE = "/organisation-policy"


class OrganisationPolicy(Reply):
    baseline: Baseline | None  # None where the owner has no such file
