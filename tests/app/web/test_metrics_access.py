"""Who may read `/metrics`."""

import asyncio

import httpx
import pytest
from pydantic import SecretStr

from truegreen_app.web.routes import create_app


@pytest.mark.parametrize(
    ("token", "address", "headers", "status"),
    [
        ("", "10.1.2.3", {}, 200),
        ("", "10.1.2.3", {"X-Forwarded-For": "10.0.0.9"}, 403),
        ("", "140.82.112.1", {}, 403),
        ("long-token", "140.82.112.1", {"Authorization": "Bearer long-token"}, 200),
        ("long-token", "10.1.2.3", {"Authorization": "Bearer other"}, 403),
    ],
)
def test_metrics_stay_inside_the_network(gate, monkeypatch, token, address, headers, status):
    monkeypatch.setattr(gate.service.settings, "metrics_token", SecretStr(token))
    # In process: the address is only what the request says of its sender.
    transport = httpx.ASGITransport(create_app(gate.service), client=(address, 1))

    async def get():
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.get("http://127.0.0.1/metrics", headers=headers)

    assert asyncio.run(get()).status_code == status
