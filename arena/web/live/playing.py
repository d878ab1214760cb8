"""A person at a table. The referee keeps the seat and a cookie its key, so a reload is safe."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Form, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from arena.protocol.errors import Reason, Refusal
from arena.queries import bots
from arena.queries.lookups import busiest_pool
from arena.queries.matches import find_match
from arena.settings.config import Pool
from arena.settings.terms import PERSON_BANK, PERSON_MOVE_TIME
from arena.storage.accounts.registry import BotKind, Version
from arena.v1 import site_pb2 as pb
from arena.web.backend import Backend, TheArena
from arena.web.http.app import show, status_of
from arena.web.http.visitors import TheVisitor, Visitor, keep_secret
from arena.web.live.snapshot import MatchSnapshot
from arena.web.live.watching import Step
from arena.web.rules import manuals
from arena.web.site import Page

SEAT_COOKIE = "arena_seat"
_GUEST = 0
"""The entrant that a person is."""

router = APIRouter(prefix="/play", include_in_schema=False)


@router.get("")
def choose(
    request: Request, backend: TheArena, visitor: TheVisitor, pool: str | None = None
) -> Response:
    with backend.reading() as reader:
        chosen = backend.config.pool(pool) if pool else busiest_pool(reader)
    return _form(request, backend, visitor, chosen)


@router.post("")
def sit(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    pool: Annotated[str, Form()],
    opponent: Annotated[list[str] | None, Form(max_length=20)] = None,
) -> Response:
    chosen, caller = backend.config.pool(pool), visitor.caller
    _leave(request, backend)
    wish = pb.SitRequest(
        pool=chosen.name,
        opponents=[name[:100] for name in opponent or () if name],
        owner_id=caller.owner.id if caller.owner else 0,
        address=caller.network,
    )
    try:
        key = backend.ask(backend.referee.Sit, wish).key
    except Refusal as refusal:
        return _form(request, backend, visitor, chosen, refusal)
    response = RedirectResponse("/play/table", 303)
    keep_secret(request, response, SEAT_COOKIE, key)
    return response


@router.get("/table")
def table(request: Request, backend: TheArena) -> Response:
    if not (seat := _seat_if_any(request, backend)):
        return RedirectResponse("/play", 303)
    pool = backend.config.pool(seat.pool)
    game = pool.terms.setup.game
    context = {"pool": pool, "game": game, "has_manual": game.name in manuals()}
    return show(request, Page("play/table", "seat.html", context))


@router.get("/steps.json")
def steps(request: Request, backend: TheArena, visitor: TheVisitor, first: Step = None) -> Response:
    seat = backend.ask(backend.referee.GetSeat, pb.GetSeatRequest(key=_key(request)))
    if seat.HasField("playing"):
        snapshot = MatchSnapshot.under_way(seat.playing)
    elif seat.match_id and not seat.failure:
        with backend.reading(visitor.caller) as reader:
            snapshot = MatchSnapshot.finished(find_match(reader, seat.match_id), 0)
    else:
        return JSONResponse({"steps": [], "over": bool(seat.failure), "void_reason": seat.failure})
    if first is None and snapshot.over and snapshot.deal:
        first = len(snapshot.deal.moves)
    turn = {"id": seat.turn_id, "seconds": seat.seconds_left} if seat.HasField("turn_id") else None
    return JSONResponse(snapshot.to_json(first, _GUEST) | {"turn": turn})


@router.post("/steps.json")
def move(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    turn: Annotated[int, Body(ge=0, lt=2**32)],
    move: Annotated[str, Body(pattern=r"^[ -~]{1,100}$")],
    first: Step = None,
) -> Response:
    backend.ask(
        backend.referee.MakeMove, pb.MakeMoveRequest(key=_key(request), turn_id=turn, move=move)
    )
    return steps(request, backend, visitor, first)


@router.post("/leave")
def leave(request: Request, backend: TheArena) -> Response:
    _leave(request, backend)
    response = RedirectResponse("/play", 303)
    response.delete_cookie(SEAT_COOKIE)
    return response


def _form(
    request: Request, backend: Backend, visitor: Visitor, pool: Pool, refusal: Refusal | None = None
) -> Response:
    seat = _seat_if_any(request, backend)
    context = {
        "pools": backend.config.all_pools,
        "pool": pool,
        "has_manual": pool.terms.setup.game.name in manuals(),
        "opponents": _opponents(backend, visitor, pool),
        "seated": bool(seat and seat.HasField("playing")),
        "move_time": PERSON_MOVE_TIME,
        "bank": PERSON_BANK,
        "error": refusal or "",
    }
    return show(request, Page("play", "play.html", context), status_of(refusal) if refusal else 200)


def _opponents(backend: Backend, visitor: Visitor, pool: Pool) -> list[Version]:
    """The house's bots and the visitor's own, if they are online."""
    online = set(backend.presence(pool.name).online)
    with backend.reading(visitor.caller) as reader:
        found = bots.house_and_own(reader, pool.name)
    return sorted((v for v in found if v.bot in online), key=lambda v: v.kind is BotKind.HOUSE)


def _key(request: Request) -> str:
    return request.cookies.get(SEAT_COOKIE, "")[:100]


def _seat_if_any(request: Request, backend: Backend) -> pb.GetSeatResponse | None:
    if not (key := _key(request)):
        return None
    try:
        return backend.ask(backend.referee.GetSeat, pb.GetSeatRequest(key=key))
    except Refusal as refusal:
        if refusal.reason is Reason.NOT_FOUND:
            return None
        raise


def _leave(request: Request, backend: Backend) -> None:
    if key := _key(request):
        with suppress(Refusal):
            backend.ask(backend.referee.Leave, pb.LeaveRequest(key=key))
