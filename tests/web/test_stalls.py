"""Clients that send or read too slowly."""

import asyncio
import socket
import threading
from contextlib import suppress
from itertools import repeat

import httpx
import pytest
from fastapi import Depends, FastAPI, Request
from fastapi.responses import StreamingResponse

from arena.web.http import stalls
from tests.waiting import PATIENCE

STALL_TIME = 0.2


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(stalls, "STALL_TIME", STALL_TIME)
    return FastAPI()


def dial(url, request):
    client = socket.create_connection(("127.0.0.1", httpx.URL(url).port), PATIENCE)
    client.sendall(request)
    return client


@pytest.mark.parametrize(
    "sent", [b"", b"POST / HTT", b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf"]
)
def test_a_client_that_never_finishes_its_request_is_hung_up_on(app, serve, sent):
    @app.post("/")
    async def read(request: Request):
        await request.body()

    with dial(serve(app), sent) as client, suppress(ConnectionError):
        assert client.recv(100) == b""


def test_a_download_that_is_not_read_gives_up_its_slot(app, serve):
    given_up = threading.Event()

    def slot():
        try:
            yield
        finally:
            given_up.set()

    app.get("/", dependencies=[Depends(slot)])(lambda: StreamingResponse(repeat(bytes(1 << 16))))
    with dial(serve(app), b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"):
        assert given_up.wait(PATIENCE)


def test_time_that_a_route_takes_is_not_held_against_the_client(app, serve):
    @app.get("/")
    async def slow():
        await asyncio.sleep(3 * STALL_TIME)

    with dial(serve(app), b"GET / HTTP/1.1\r\nHost: a\r\n\r\n") as client:
        assert client.recv(100).startswith(b"HTTP/1.1 200")
