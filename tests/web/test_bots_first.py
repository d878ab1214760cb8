import asyncio

import pytest

from arena.web.http import bots_first
from arena.web.http.bots_first import BotsFirst


@pytest.fixture
async def site(monkeypatch):
    """`site(kind, path)` starts a request that never ends, and says whether it was let in."""
    monkeypatch.setattr(bots_first, "LONGEST_TURN", 1_000)
    inside, tasks = [], []

    async def app(scope, receive, send):
        inside.append(scope)
        if scope["path"] == "/download":
            await send({"type": "http.response.start"})
        await asyncio.Event().wait()

    door = BotsFirst(app)

    async def site(kind, path):
        scope = {"type": kind, "path": path, "number": len(tasks)}
        tasks.append(asyncio.create_task(door(scope, None, lambda message: asyncio.sleep(0))))
        for _ in range(10):
            await asyncio.sleep(0)
        return scope in inside

    yield site
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def test_pages_queue_only_while_a_socket_is_open_and_calls_never_do(site):
    assert [await site("http", "/") for _ in range(3)] == [True] * 3
    assert await site("websocket", "/rpc/a/b")
    assert [await site("http", "/download") for _ in range(3)] == [True] * 3
    assert [await site("http", "/") for _ in range(3)] == [True, True, False]
    assert await site("http", "/rpc/a/b")


async def test_a_page_that_hangs_does_not_hold_up_the_rest(site, monkeypatch):
    monkeypatch.setattr(bots_first, "LONGEST_TURN", 0)
    await site("websocket", "/rpc/a/b")
    assert [await site("http", "/") for _ in range(5)] == [True] * 5
