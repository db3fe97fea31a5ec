"""`truegreen explain`: why a check is required, what it proves and how it stands."""

import argparse
from typing import Any

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_answer
from truegreen_action.cli.plan_options import STAGES, add_app_options, add_base_option, planner_from
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.published import objection
from truegreen_action.planning.report import Report
from truegreen_action.runner.request import named_requests
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.bounds import FileList

SUMMARY = "Say why a check is required, and which properties it proves."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("check", metavar="CHECK", help="a check of the policy")
    parser.add_argument(
        "--stage", choices=STAGES, help="the gate to explain (default: the first that needs it)"
    )
    add_base_option(parser)
    add_app_options(parser)


def run(arguments: argparse.Namespace) -> int:
    planner = planner_from(arguments)
    named_requests(planner.policy, [arguments.check])  # refuses an unknown name
    explanation = _explanation(planner, arguments.check, arguments.stage)
    print_answer(explanation, _text(explanation), as_json=arguments.json)
    return exit_codes.GREEN


def _explanation(planner: Planner, name: str, wanted: str | None) -> dict[str, Any]:
    stages = {}
    for stage in Stage:
        plan = planner.plan(stage)
        planned = next(each for each in plan.checks if each.name == name)
        stages[stage.value] = Report(planner, plan).check_json(planned)
    requiring = (stage for stage, entry in stages.items() if entry["required_because"])
    shown, check = wanted or next(requiring, "task"), planner.policy.checks[name]
    return {
        **stages[shown],
        "stage": shown,
        "run": check.run,
        "cost": check.cost,
        "proves": check.proves,
        "inputs": check.inputs,
        "depends_on": check.depends_on,
        "inputs_digest": planner.digests[name],
        "changed": FileList.of(planner.changed_inputs(name)).paths,
        "notes": [objection(planner, Stage(shown))] if planner.available.app_fault else [],
        "gates": {stage: entry["state"] for stage, entry in stages.items()},
    }


def _text(facts: dict[str, Any]) -> str:
    rows = {
        "runs": facts["run"].strip(),
        "proves": "; ".join(facts["proves"]) or "The policy names no property under `proves`.",
        "inputs": ", ".join(facts["inputs"]) or "the whole tree less `no-impact`",
        "depends on": ", ".join(facts["depends_on"]),
        "required": facts["required_because"],
        "state": facts["reason"],
        "gates": ", ".join(f"{stage}: {state}" for stage, state in facts["gates"].items()),
        "next": facts["next"],
        "note": " ".join(facts["notes"]),
    }
    title = f"{facts['check']} ({facts['cost']}): {facts['state']} at the {facts['stage']} gate"
    return "\n".join([title, *(f"  {name:<12} {text}" for name, text in rows.items() if text)])
