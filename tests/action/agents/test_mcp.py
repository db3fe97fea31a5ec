"""The MCP server, through the SDK's own client over stdio."""

import anyio
from mcp import Client, StdioServerParameters

from tests.support.monorepo import Monorepo
from tests.support.repository import TRUEGREEN, isolated_environment


def converse(repo, conversation):
    program, *words = TRUEGREEN
    server = StdioServerParameters(
        command=program, args=[*words, "mcp"], cwd=repo.root, env=isolated_environment()
    )

    async def main():
        async with Client(server) as client:
            with anyio.fail_after(120):
                await conversation(client)

    anyio.run(main)


def test_an_agent_proves_a_change_and_can_claim_nothing(tmp_path):
    repo = Monorepo.on_branch(tmp_path, {"api": {"run": "echo '{not json'; cat"}})
    repo.commit({"api/a": "1"})
    repo.ran("full")

    async def conversation(client):
        async def call(tool, *, is_error=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == is_error, result
            return result.structured_content

        offered = {tool.name for tool in (await client.list_tools()).tools}
        assert offered >= {"plan", "run", "request", "explain", "evidence", "gate", "record"}

        claim = await call("run", checks=["api"], outcome="pass", is_error=True)
        assert "`outcome`: Extra inputs are not permitted" in claim["error"]["message"]
        await call("run", checks=["--", "true"], is_error=True)
        await call("record", type="verification_executed", is_error=True)
        await call("pass", is_error=True)
        entry = (await call("record", type="plan_run", plan_name="auth"))["entry"]
        assert entry["event"]["trigger"] == "mcp"
        assert (await call("plan"))["checks"][1]["state"] == "missing"

        (receipt,) = (await call("run", task_ref="T-1"))["receipts"]
        assert (receipt["check"], receipt["outcome"], receipt["task_ref"]) == ("api", "pass", "T-1")
        assert (await call("evidence", checks=["api"]))["evidence"][0]["receipt"] == receipt
        assert (await call("explain", check="api"))["proves"] == ["Rejects expired tokens"]
        assert (await call("run", checks=["full"], is_error=True))["exit_code"] == 12
        await call("request", target="--help works", reason="-h was renamed")
        gate = await call("gate", stage="review")
        assert (gate["exit_code"], gate["uncovered"][0]["property"]) == (10, "--help works")

    converse(repo, conversation)


def test_a_long_run_tells_the_client_that_it_is_alive(tmp_path):
    waits = "until test -e .git/heard; do sleep 0.05; done"
    repo = Monorepo.on_branch(tmp_path, {"api": {"run": waits}})

    async def hear(progress, total, message):
        if progress:
            (repo.root / ".git/heard").touch()

    async def conversation(client):
        result = await client.call_tool("run", {"checks": ["api"]}, progress_callback=hear)
        assert result.structured_content["receipts"][0]["outcome"] == "pass"

    converse(repo, conversation)


def test_cancelling_a_run_ends_its_check_with_a_receipt(tmp_path):
    repo = Monorepo.on_branch(tmp_path, {"api": {"run": "touch .git/started; sleep 200"}})

    async def conversation(client):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "run", {"checks": ["api"]})
            while not (repo.root / ".git/started").exists():
                await anyio.sleep(0.05)
            tasks.cancel_scope.cancel()
        while "verification_executed" not in ledger.read_text():
            await anyio.sleep(0.05)

    ledger = repo.root / ".git/truegreen/ledger.jsonl"
    converse(repo, conversation)
    (event,) = repo.events("verification_executed")
    assert (event["receipt"]["outcome"], event["receipt"]["cause"]) == ("error", "killed")
