"""The OpenAPI description, derived from the table of routes and the handlers' own models."""

import inspect
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, get_type_hints

from pydantic import BaseModel, RootModel
from pydantic.json_schema import models_json_schema
from starlette.routing import Route

from truegreen_app.web.api.frame import ApiRoute, Call
from truegreen_core.exchange.identity import SIGN_IN_ROUTE
from truegreen_core.exchange.refusal import Refusal, Reply

OPENAPI_ROUTE = "/api/v1/openapi.json"
_OPEN_ROUTES = (OPENAPI_ROUTE, SIGN_IN_ROUTE)
_SCHEMES = {
    "token": {
        "type": "http",
        "scheme": "bearer",
        "description": "A GitHub user token or, on a route for jobs, the job's OIDC token.",
    },
    "session": {
        "type": "apiKey",
        "in": "cookie",
        "name": "__Host-truegreen-session",
        "description": "The pages' session. It serves only for reading.",
    },
}

Json = dict[str, Any]


class Description(RootModel[Json]):
    """An OpenAPI 3.1 document."""


class Refused(Reply):
    error: Refusal


def describe_api(call: Call) -> Description:
    """This description."""
    routes = [route for route in call.request.app.routes if isinstance(route, ApiRoute)]
    return Description(_document(routes, call.context.settings.public_url or "/"))


def _document(routes: Sequence[ApiRoute], address: str) -> Json:
    shapes: list[type[BaseModel]] = [Refused]
    shapes += [shape for route in routes for shape in (route.body, _reply(route)) if shape]
    references, definitions = models_json_schema(
        [(shape, "validation") for shape in dict.fromkeys(shapes)],
        ref_template="#/components/schemas/{model}",
    )
    contents = {
        shape: {"content": {"application/json": {"schema": reference}}}
        for (shape, _), reference in references.items()
    }
    paths: dict[str, Json] = {}
    for route in routes:
        operation = _operation(route, contents)
        paths.setdefault(route.path_format, {})[_method(route).lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Truegreen", "version": version("truegreen")},
        "servers": [{"url": address}],
        "paths": paths,
        "components": {"schemas": definitions["$defs"], "securitySchemes": _SCHEMES},
    }


def _operation(route: ApiRoute, contents: dict[Any, Json]) -> Json:
    schemes = ("token", "session") if _method(route) == "GET" else ("token",)
    operation = {
        "operationId": route.name,
        "summary": route.name.replace("_", " ").capitalize(),
        "description": inspect.getdoc(route.handler) or "",
        "security": [] if route.path in _OPEN_ROUTES else [{name: []} for name in schemes],
        "parameters": _parameters(route),
        "responses": {
            "200": {"description": "Done.", **contents[_reply(route)]},
            "default": {"description": "Refused, with a stable code.", **contents[Refused]},
        },
    }
    if route.body:
        operation["requestBody"] = {"required": True, **contents[route.body]}
    return operation


def _parameters(route: ApiRoute) -> list[Json]:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in route.param_convertors
    ]
    query = route.query.model_json_schema() if route.query else {}
    required = query.get("required", ())
    return in_path + [
        {"name": name, "in": "query", "required": name in required, "schema": _flat(field, query)}
        for name, field in query.get("properties", {}).items()
    ]


def _flat(field: Json, query: Json) -> Json:
    """A query cannot say null, and its enumerations are not among the components."""
    first = field.get("anyOf", [field])[0]
    if reference := first.get("$ref"):
        first = query["$defs"][reference.rpartition("/")[2]]
    return {
        k: v for k, v in (field | first).items() if k not in ("anyOf", "$ref") and v is not None
    }


def _method(route: Route) -> str:
    return next(method for method in route.methods or () if method != "HEAD")


def _reply(route: ApiRoute) -> type[BaseModel]:
    reply: type[BaseModel] = get_type_hints(route.handler)["return"]
    return reply
