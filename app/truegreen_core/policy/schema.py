"""The policy's JSON Schema, for editors. `python -m truegreen_core.policy.schema` prints it."""

import json

from truegreen_core.policy.keys import CHECK, POLICY
from truegreen_core.policy.shapes import Schema


def policy_schema() -> Schema:
    has_command = CHECK.schema()["properties"]["run"]["anyOf"][0]
    runnable = {"required": ["run"], "properties": {"run": has_command}}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Truegreen policy",
        "description": "The file .github/truegreen.yml. `truegreen validate` checks more.",
        **POLICY.schema(),
        "type": ["object", "null"],
        # A check may inherit its command from the policy that this one extends.
        "if": {"required": ["extends"]},
        "else": {"properties": {"checks": {"additionalProperties": runnable}}},
    }


def render_schema() -> str:
    return json.dumps(policy_schema(), indent=2)


if __name__ == "__main__":
    print(render_schema())
