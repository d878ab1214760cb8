from contextlib import AsyncExitStack, closing

import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse

from arena.protocol.network.web import server_address
from arena.web.backend import Backend
from arena.web.routes import server_settings
from tests.ways_in.servers import serving


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "http_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
async def open_site(open_rig):
    """Opens an arena with its ladder paused. The address of its site is in `rig.site`."""
    async with AsyncExitStack() as stack:

        async def open_site(toml="", host="127.0.0.1"):
            rig = await open_rig(toml)
            arena = rig.arena
            arena.ladder.paused = True
            backend = Backend(
                arena.config, arena.store.folder, arena.local_address, arena.site_key, arena.address
            )
            stack.enter_context(closing(backend))
            port = await stack.enter_async_context(serving(server_settings(backend), host))
            rig.site = server_address(f"http://127.0.0.1:{port}")
            return rig

        yield open_site


@pytest.fixture
async def rig(open_site):
    return await open_site('[endpoints]\nallow = ["127.0.0.1/32"]\n')


class Host:
    """A web host. `answer(said)` gives the response, unless an ASGI `app` has been put on it."""

    def __init__(self):
        self.app, self.requests = None, []

    async def answer(self, said):
        return JSONResponse({"move": said["legal"][0]} if "legal" in said else {})

    async def __call__(self, scope, receive, send):
        if self.app:
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        self.requests.append((request.headers, await request.body()))
        return await (await self.answer(await request.json()))(scope, receive, send)

    def always(self, response):
        async def answer(said):
            return response

        self.app, self.answer = None, answer


@pytest.fixture
async def open_host():
    async with AsyncExitStack() as stack:

        async def open_host(**settings):
            host = Host()
            config = uvicorn.Config(host, log_config=None, lifespan="off", **settings)
            host.port = await stack.enter_async_context(serving(config))
            host.url = f"http://127.0.0.1:{host.port}/play?code=hidden"
            return host

        yield open_host


@pytest.fixture
async def host(open_host):
    return await open_host()
