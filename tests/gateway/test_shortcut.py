import asyncio

import httpx

from viska_pipeline.gateway.server import create_gateway
from viska_pipeline.gateway.shortcut import Shortcut

DEFERRED = (
    *("/sourcing", "/fsbo90", "/write", "/write-processing"),
    *("/zip-buyers", "/jv-signals", "/flex-pull", "/intake-event"),
)


def test_deferred_routes_pass_by_the_router_but_not_by_their_guard(app):
    gateway = create_gateway(app)

    async def router(scope, receive, send):
        await send({"type": "http.response.start", "status": 418})
        await send({"type": "http.response.body"})

    shortcut = Shortcut(router, gateway.routes, gateway.exception_handlers[Exception])

    async def post(path):
        site = httpx.ASGITransport(lambda scope, *rest: shortcut(scope | {"app": gateway}, *rest))
        async with httpx.AsyncClient(transport=site, base_url="http://gateway") as client:
            return (await client.post(path)).status_code

    assert {path: asyncio.run(post(path)) for path in DEFERRED} == dict.fromkeys(DEFERRED, 401)
    assert asyncio.run(post("/files/leads")) == 418
