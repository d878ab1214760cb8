"""The viewer for records on this machine, with no arena behind it: `arena replay FILE --web`."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import RedirectResponse

from arena.files.text import explained
from arena.protocol.network.channels import LOOPBACK
from arena.web.http.app import base_app, show
from arena.web.replay.pages import MatchReplay, MoveMark, Replay, read_replay
from arena.web.replay.routes import replay_routes
from arena.web.site import NavSection, Page, Site
from engine import InputError

PAGE_SIZE = 100


def serve_records(
    records: Sequence[object], ready: Callable[[str], object], marks: Sequence[MoveMark] = ()
) -> None:
    """Serve parsed deal records and exported matches on loopback, until interrupted.

    `ready` is given the address once it can be opened.
    """
    app = records_app(records, marks)
    with socket.create_server((LOOPBACK, 0)) as listener, suppress(KeyboardInterrupt):
        ready(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def records_app(records: Sequence[object], marks: Sequence[MoveMark] = ()) -> FastAPI:
    """The viewer's app. Records go by their place in the list, since a file's ids may repeat."""
    if not records:
        raise InputError("there is nothing to show; give a deal record or an exported match")
    replays: list[Replay] = []
    for number, data in enumerate(records, 1):
        with explained(f"record {number}"):
            replays.append(replay := read_replay(f"records/{number}", data))
        if isinstance(replay, MatchReplay):
            replay.marks = [mark for mark in marks if mark.match == replay.match.id]
    sections = (NavSection("Records", ""),) if len(replays) > 1 else ()
    app = base_app(Site(sections=sections, has_contest=False))
    # Another site could otherwise read the records by pointing its own name at this machine.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])

    def find(number: int) -> Replay:
        if not 1 <= number <= len(replays):
            raise HTTPException(404, f"The records go from 1 to {len(replays)}.")
        return replays[number - 1]

    @app.get("/")
    def index(request: Request, first: int = 1) -> Response:
        if len(replays) == 1:
            return RedirectResponse(f"/{replays[0].path}")
        find(first)
        shown = replays[first - 1 : first - 1 + PAGE_SIZE]
        context = {"replays": shown, "first": first, "total": len(replays), "size": PAGE_SIZE}
        return show(request, Page("", "records.html", context))

    app.include_router(replay_routes("/records/{number}", find))
    return app
