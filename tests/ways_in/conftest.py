from contextlib import AsyncExitStack, closing

import pytest

from arena.protocol.network.web import server_address
from arena.web.backend import Backend
from arena.web.http.process import server_settings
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
