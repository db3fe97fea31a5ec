"""Serves the table of tools over MCP on standard input and output."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from truegreen_action import exit_codes
from truegreen_action.agents.mcp_tools import TOOLS, Call, Result
from truegreen_action.git.repository import Repository
from truegreen_action.remote.presence import Presence
from truegreen_core.errors import TruegreenError

_PROGRESS_SECONDS = 2
_INSTRUCTIONS = (
    "Truegreen knows which checks this change needs and which are already proven. Call `run` "
    "instead of running tests yourself: it runs only what is lacking, and only its receipts count. "
    "Work is done when `gate` for the stage `task` is met."
)


def serve(folder: Path) -> None:
    with Presence.in_checkout("mcp", Repository.find(folder)) as presence:
        anyio.run(_serve, _server(folder, presence))


async def _serve(server: Server[Any]) -> None:
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _server(folder: Path, presence: Presence) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(read_only_hint=tool.is_read_only),
            )
            for tool in TOOLS
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = Call(folder, presence, Event())
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_set_when_cancelled, call.stop)
            tasks.start_soon(_keep_alive, context, params.name)
            result = await anyio.to_thread.run_sync(_perform, params.name, params.arguments, call)
            tasks.cancel_scope.cancel()
        # A check that failed is an answer. A call that was refused is an error.
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=json.dumps(result))],
            structured_content=result,
            is_error="error" in result or result.get("exit_code") == exit_codes.DENIED,
        )

    return Server(
        "truegreen",
        version=version("truegreen"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _keep_alive(context: ServerRequestContext[Any], tool: str) -> None:
    """A client gives up on a silent call, commonly after a minute, and that would end the check."""
    for seconds in count(0, _PROGRESS_SECONDS):
        await context.session.report_progress(seconds, message=f"`{tool}` has run for {seconds} s")
        await anyio.sleep(_PROGRESS_SECONDS)


async def _set_when_cancelled(stop: Event) -> None:
    try:
        await anyio.sleep_forever()
    finally:
        stop.set()


def _perform(name: str, arguments: Mapping[str, Any] | None, call: Call) -> Result:
    tool = next((each for each in TOOLS if each.name == name), None)
    if tool is None:
        return _error(f"There is no tool `{name}`. Use: {', '.join(each.name for each in TOOLS)}.")
    try:
        return tool.perform(arguments or {}, call)
    except ValidationError as error:
        faults = (f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}." for each in error.errors())
        return _error(f"`{name}` did nothing. {' '.join(faults)}")
    except (TruegreenError, OSError) as error:
        return _error(str(error))


def _error(message: str) -> Result:
    return {"error": {"message": message, "problems": []}}
