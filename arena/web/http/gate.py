"""The one door for every request: who is asking, how often, from where, and with how much."""

from time import monotonic

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.protocol.errors import Refusal
from arena.protocol.network.rate_limits import Rate
from arena.protocol.network.web import RPC_PATH
from arena.queries.lookups import arena_notice
from arena.queries.reader import Role
from arena.web.backend import Backend
from arena.web.forms import NOT_STORED
from arena.web.http.app import HEADERS, explain, wants_json
from arena.web.http.visitors import Visitor, ask_to_sign_in, recognise

OPEN_TO_STRANGERS = {"/sign-in", "/sign-out", "/enter"}
"""With the static files, all that an arena which requires sign-in shows without it."""
MOST_BODY_BYTES = 1 << 20
REQUESTS_A_SECOND = {"signed in": 50, "address": 300}
"""An address is allowed more, because a class shares one."""
BURST_SECONDS = 5
_UNGATED = ("/static/", f"{RPC_PATH}/")  # the referee itself checks and counts each call
_READING = ("GET", "HEAD")
_TOO_LARGE = f"The request is too large; the limit is {MOST_BODY_BYTES >> 20} MiB."


class Gate:
    """ASGI middleware. It leaves the `Visitor` in `request.state.visitor`."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend
        self._rates = {
            who: Rate(BURST_SECONDS * rate, BURST_SECONDS, f"{rate} requests a second")
            for who, rate in REQUESTS_A_SECOND.items()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and not scope["path"].startswith(_UNGATED):
            request = Request(scope)
            try:
                answer = self._admit(request)
            except (HTTPException, Refusal) as error:
                answer = explain(request, error)
        await answer(scope, _limited(receive), send)

    def _admit(self, request: Request) -> ASGIApp:
        request.state.visitor = visitor = recognise(request, self._backend)
        self._charge(visitor)
        if not wants_json(request):
            with self._backend.reading(visitor.caller) as reader:
                request.state.notice = arena_notice(reader)
        if int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        if request.method not in _READING and is_cross_site(request):
            raise HTTPException(403, "That form was sent from another site, so it was ignored.")
        if visitor.caller.role is not Role.STRANGER or request.scope["path"] in OPEN_TO_STRANGERS:
            return self._app
        if wants_json(request):
            why = "This arena requires sign-in. Programs send `Authorization: Bearer TOKEN`."
            raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})
        return _sign_in_first

    def _charge(self, visitor: Visitor) -> None:
        caller = visitor.caller
        if visitor.token:
            self._rates["signed in"].take(caller.owner and caller.owner.id, monotonic())
        else:
            self._rates["address"].take(caller.network, monotonic())


async def _sign_in_first(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    try:
        response = await ask_to_sign_in(request)
    except HTTPException as error:
        response = explain(request, error)
    response.headers.update({**HEADERS, **NOT_STORED})
    await response(scope, receive, send)


def is_cross_site(request: HTTPConnection) -> bool:
    """Judged by headers that a page cannot forge. A request with neither is not a browser's."""
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from not in ("same-origin", "none")
    # Over plain HTTP, as on a classroom's network, browsers send only this one.
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _limited(receive: Receive) -> Receive:
    """Also stops a body that came with no length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MOST_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
