"""The policy's JSON Schema, for editors. `python -m truegreen_core.policy.schema` prints it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from truegreen_core.policy.policy import Policy
from truegreen_core.policy.reader import MAX_ENTRIES, Schema, Section


class _AsWritten(GenerateJsonSchema):
    """Adds the short forms that `reader.py` takes, and leaves out the stored defaults."""

    def default_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    nullable_schema = default_schema

    def tuple_schema(self, schema: Any) -> Schema:
        array = {**super().tuple_schema(schema), "maxItems": MAX_ENTRIES}
        return {"anyOf": [array, array["items"]]}

    def dict_schema(self, schema: Any) -> Schema:
        keys, item = schema["keys_schema"], self.generate_inner(schema["values_schema"])
        if "members" in keys:
            return _object({str(key): _or_blank(item) for key in keys["members"]})
        return {
            "type": "object",
            "propertyNames": {"pattern": self.generate_inner(keys)["pattern"]},
            "additionalProperties": item,
            "maxProperties": MAX_ENTRIES,
        }

    def model_schema(self, schema: Any) -> Schema:
        section, fields = schema["cls"], schema["schema"]["fields"]
        if not issubclass(section, Section):
            return {}  # a file writes it as text, whose `Notation` gives the schema
        required, properties, short = section.required_keys(), {}, []
        for key, field in section.file_keys().items():
            value = self.generate_inner(fields[section.field_names()[key]]["schema"])
            short += [value] if key == section.shorthand else []
            value = value if key in required else _or_blank(value)
            properties[key] = {"description": field.description, **value}
        mapping = _object(properties) | ({"required": required} if required else {})
        if section.forms:
            mapping["oneOf"] = [_form(section, form) for form in section.forms]
        return {"anyOf": [mapping, *short]} if short else mapping


def _form(section: type[Section], form: tuple[str, ...]) -> Schema:
    required, blank = section.required_keys(form), {"type": "null"}
    others = {key: blank for other in section.forms if other != form for key in other}
    return {"required": required, "properties": {key: {"not": blank} for key in required} | others}


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _or_blank(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def policy_schema() -> Schema:
    has_command = {"not": {"type": "null"}}
    runnable = {"required": ["run"], "properties": {"run": has_command}}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Truegreen policy",
        "description": "The file .github/truegreen.yml. `truegreen validate` checks more.",
        **Policy.model_json_schema(schema_generator=_AsWritten),
        "type": ["object", "null"],
        # A check may inherit its command from the policy that this one extends.
        "if": {"required": ["extends"]},
        "else": {"properties": {"checks": {"additionalProperties": runnable}}},
    }


def render_schema() -> str:
    return json.dumps(policy_schema(), indent=2)


if __name__ == "__main__":
    print(render_schema())
