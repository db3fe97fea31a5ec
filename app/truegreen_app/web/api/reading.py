"""Reads the parts of a request that a user's client fills in."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from truegreen_app.refusals import RefusedError
from truegreen_app.web.api.frame import Call
from truegreen_core.exchange.sync import ID_PATTERN
from truegreen_core.verdict.findings import quote

Model = TypeVar("Model", bound=BaseModel)

_REMEDY = "Send it with the `truegreen` command. If that is newer than the App, upgrade the App."


def body_of(call: Call, shape: type[Model]) -> Model:
    try:
        return shape.model_validate_json(call.body)
    except ValidationError as error:
        fault = error.errors()[0]
        place = quote(".".join(map(str, fault["loc"])) or "its start")
        cause = f"The body cannot be read at {place}: {quote(fault['msg'])}."
        raise RefusedError("body-unreadable", cause, _REMEDY) from None


def query_of(call: Call, shape: type[Model], code: str = "parameter-invalid") -> Model:
    return parameters_of(dict(call.request.query_params), shape, code)


def parameters_of(
    given: Mapping[str, object], shape: type[Model], code: str = "parameter-invalid"
) -> Model:
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"The parameter {quote(fault['loc'][0])} cannot be used: {quote(fault['msg'])}."
        remedy = "`/api/v1/openapi.json` describes each route's parameters."
        raise RefusedError(code, cause, remedy, HTTPStatus.BAD_REQUEST) from None


def id_in_path(call: Call, name: str) -> str:
    text: str = call.request.path_params[name]
    if not re.fullmatch(ID_PATTERN, text):
        cause = f"The {name} in the address must be 32 hexadecimal digits."
        raise RefusedError("id-malformed", cause, _REMEDY, HTTPStatus.BAD_REQUEST)
    return text
