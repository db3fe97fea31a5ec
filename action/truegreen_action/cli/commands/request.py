"""`truegreen request`: add a requirement to the review, or withdraw one's own."""

import argparse
from difflib import get_close_matches

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_answer
from truegreen_action.cli.plan_options import add_app_options, add_base_option, planner_from
from truegreen_action.planning.requests import add_request, pulls_reached, withdraw_request
from truegreen_core.facts.decisions import Request
from truegreen_core.planning.requests import requested_check
from truegreen_core.policy.policy import Policy
from truegreen_core.verdict.findings import quote

SUMMARY = "Require a check or a property for this change, until it is proven or withdrawn."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="CHECK|PROPERTY", help="a check, or a property under some `proves`"
    )
    parser.add_argument("--reason", default="", metavar="TEXT", help="the risk that you see")
    parser.add_argument("--withdraw", action="store_true", help="take back your own request")
    add_base_option(parser)
    add_app_options(parser)


def run(arguments: argparse.Namespace) -> int:
    planner = planner_from(arguments)
    act = withdraw_request if arguments.withdraw else add_request
    request = act(planner, arguments.target, arguments.reason)
    check = requested_check(planner.policy, request)
    pulls = pulls_reached(planner)
    text = _text(planner.policy, request, check)
    if pulls:
        text += f" The App has it, on {', '.join(f'#{number}' for number in pulls)}."
    elif planner.available.bundle and not request.withdrawn:
        text += " The App knows no pull request for this, so it holds in this clone alone."
    made = request.model_dump(mode="json")
    answer = {"request": made, "check": check, "pulls": pulls, "summary": text}
    print_answer(answer, text, as_json=arguments.json)
    return exit_codes.GREEN


def _text(policy: Policy, request: Request, check: str | None) -> str:
    if request.withdrawn:
        return f"{quote(request.user)} no longer requires {quote(request.target)}."
    if check:
        return (
            f"The review, completion and merge gates now require {quote(check)}. "
            "`truegreen run --stage review` runs what is lacking."
        )
    known = [*policy.checks, *(each for other in policy.checks.values() for each in other.proves)]
    close = get_close_matches(request.target, known, n=1)
    return (
        f"No check proves {quote(request.target)}. It blocks the review, completion and merge "
        "gates until a check lists it under `proves` and passes, or you withdraw it."
        + (f" Did you mean {quote(close[0])}?" if close else "")
    )
