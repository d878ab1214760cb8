"""The one door for every request: who is asking, how often, from where, and with how much."""

from contextlib import ExitStack
from time import monotonic

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.protocol.errors import Refusal
from arena.protocol.network.rate_limits import ConcurrencyLimit, Rate
from arena.protocol.network.web import RPC_PATH
from arena.queries.lookups import arena_notice, coming, deadlines_for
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
_UPLOAD = "/enter/upload"
_UPLOADS_AT_ONCE = 2
_REST_OF_FORM = MOST_BODY_BYTES // 2


class Gate:
    """ASGI middleware. It leaves the `Visitor` in `request.state.visitor`."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend
        self._rates = {
            who: Rate(BURST_SECONDS * rate, BURST_SECONDS, f"{rate} requests a second")
            for who, rate in REQUESTS_A_SECOND.items()
        }
        self._uploads = ConcurrencyLimit(_UPLOADS_AT_ONCE, f"{_UPLOADS_AT_ONCE} uploads at once")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer, most = self._app, MOST_BODY_BYTES
        with ExitStack() as held:
            if scope["type"] == "http" and not scope["path"].startswith(_UNGATED):
                request = Request(scope)
                try:
                    answer = self._admit(request)
                    most = self._most_bytes(request, held)
                    _check_size(int(request.headers.get("content-length", 0)), most)
                except (HTTPException, Refusal) as error:
                    answer = explain(request, error)
            await answer(scope, _limited(receive, most), send)

    def _most_bytes(self, request: Request, held: ExitStack) -> int:
        """Only an owner's upload may be large, and it takes a place for as long as it lasts."""
        caller = request.state.visitor
        if (request.method, request.scope["path"], caller.role) != ("POST", _UPLOAD, Role.OWNER):
            return MOST_BODY_BYTES
        held.enter_context(self._uploads.hold(caller.owner.id))
        return (self._backend.config.limits.upload_mb << 20) + _REST_OF_FORM

    def _admit(self, request: Request) -> ASGIApp:
        request.state.visitor = visitor = recognise(request)
        self._charge(visitor)
        if not wants_json(request):
            with self._backend.reading(visitor) as reader:
                request.state.news = arena_notice(reader), deadlines_for(reader), coming(reader)
        if request.method not in _READING and is_cross_site(request):
            raise HTTPException(403, "That form was sent from another site, so it was ignored.")
        if visitor.role is not Role.STRANGER or request.scope["path"] in OPEN_TO_STRANGERS:
            return self._app
        if wants_json(request):
            why = "This arena requires sign-in. Programs send `Authorization: Bearer TOKEN`."
            raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})
        return _sign_in_first

    def _charge(self, visitor: Visitor) -> None:
        if visitor.token:
            key = visitor.owner.id if visitor.owner else visitor.staff
            self._rates["signed in"].take(key, monotonic())
        else:
            self._rates["address"].take(visitor.network, monotonic())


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


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(413, f"The request is too large; the limit is {most >> 20} MiB.")


def _limited(receive: Receive, most: int) -> Receive:
    """Also stops a body that came with no length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size, most)
        return message

    return counting
