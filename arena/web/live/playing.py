"""A person at a table. The referee keeps the seat and a cookie its key, so a reload is safe."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Form, Request, Response
from fastapi.responses import JSONResponse

from arena.protocol.errors import Reason, Refusal
from arena.queries import bots
from arena.queries.lookups import busiest_pool
from arena.queries.matches import find_match
from arena.referee.seeds import digest
from arena.settings.config import Pool
from arena.settings.terms import PERSON_BANK, PERSON_MOVE_TIME
from arena.storage.accounts.registry import BotKind, Version
from arena.v1 import site_pb2 as pb
from arena.web.backend import Backend, TheArena
from arena.web.forms import Question, go_to, show_form
from arena.web.http.visitors import TheVisitor, Visitor, keep_secret
from arena.web.live.watching import NO_STEPS, MatchSnapshot, Step
from arena.web.site import Page
from engine.rules_state import MOVE_LENGTH

SEAT_COOKIE = "arena_seat"
_TABLE_GONE = "Your last table is gone. A restart of the arena ends a deal that is under way."
_LEAVE = Question(
    "Leave the table?",
    "The deal is called off for everyone at the table, and is stored as void.",
    "Leave",
    final=True,
).page("play/leave", back="play/table")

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
    seat: Annotated[int, Form(ge=0, lt=100)] = 0,
) -> Response:
    chosen, caller = backend.config.pool(pool), visitor.caller
    _leave(request, backend)
    asked = pb.SitRequest(
        pool=chosen.name,
        seat=seat,
        opponents=[name[:100] for name in opponent or () if name],
        owner_id=caller.owner.id if caller.owner else 0,
        address=caller.network,
    )
    try:
        key = backend.ask(backend.referee.Sit, asked).key
    except Refusal as refusal:
        return _form(request, backend, visitor, chosen, refusal)
    response = go_to("play/table")
    keep_secret(request, response, SEAT_COOKIE, key)
    return response


@router.get("/table")
def table(request: Request, backend: TheArena) -> Response:
    if not (seat := _seat_if_any(request, backend)):
        response = go_to("play", _TABLE_GONE if _key(request) else "")
        response.delete_cookie(SEAT_COOKIE)
        return response
    pool = backend.config.pool(seat.pool)
    game = pool.terms.setup.game
    context = {"pool": pool, "game": game, "replaced": seat.replaced, "table": _table(request)}
    return show_form(request, Page("play/table", "seat.html", context))


@router.get("/steps.json")
def steps(request: Request, backend: TheArena, visitor: TheVisitor, first: Step = None) -> Response:
    seat = backend.ask(backend.referee.GetSeat, pb.GetSeatRequest(key=_key(request), first=first))
    if seat.HasField("playing"):
        snapshot = MatchSnapshot.under_way(seat.playing)
    elif seat.match_id and not seat.failure:
        with backend.reading(visitor.caller) as reader:
            match = find_match(reader, seat.match_id)
        last = len(match.deals[0].moves)
        snapshot = MatchSnapshot.finished(match, 0, last if first is None else first, [seat.seat])
    else:
        waiting = {"match": seat.match_id, "steps": [], "over": bool(seat.failure)}
        return JSONResponse(waiting | {"void_reason": seat.failure})
    turn = {"id": seat.turn_id, "seconds": seat.seconds_left} if seat.HasField("turn_id") else None
    return JSONResponse(snapshot.to_json() | {"turn": turn})


@router.post("/steps.json")
def move(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    turn: Annotated[int, Body(ge=0, lt=2**32)],
    move: Annotated[str, Body(min_length=1, max_length=MOVE_LENGTH)],
    match: Annotated[str, Body(pattern=r"^[ -~]{0,100}$")] = "",
    first: Step = None,
) -> Response:
    asked = pb.MakeMoveRequest(key=_key(request), turn_id=turn, move=move, match_id=match)
    backend.ask(backend.referee.MakeMove, asked)
    return steps(request, backend, visitor, first)


def _check_tab(request: Request, table: str = "") -> None:
    """All tabs share the cookie, so a page names the table that it was made for."""
    if table and table != _table(request):
        raise Refusal(Reason.WRONG_STATE, "that tab is for a table that you have already left")


@router.get("/leave", dependencies=[Depends(_check_tab)])
def ask_to_leave(request: Request, backend: TheArena) -> Response:
    seat = _seat_if_any(request, backend)
    return show_form(request, _LEAVE) if seat and seat.HasField("playing") else go_to("play")


@router.post("/leave", dependencies=[Depends(_check_tab)])
def leave(request: Request, backend: TheArena) -> Response:
    seat = _seat_if_any(request, backend)
    _leave(request, backend)
    called_off = seat and seat.HasField("playing")
    response = go_to("play", "You left the table, so the deal is void." if called_off else "")
    response.delete_cookie(SEAT_COOKIE)
    return response


def _form(
    request: Request, backend: Backend, visitor: Visitor, pool: Pool, refusal: Refusal | None = None
) -> Response:
    seat = _seat_if_any(request, backend)
    context = {
        "pools": backend.config.all_pools,
        "pool": pool,
        "opponents": _opponents(backend, visitor, pool),
        "seated": bool(seat and seat.HasField("playing")),
        "move_time": PERSON_MOVE_TIME,
        "bank": PERSON_BANK,
    }
    return show_form(request, Page("play", "play.html", context), error=refusal)


def _opponents(backend: Backend, visitor: Visitor, pool: Pool) -> list[Version]:
    """The house's bots and the visitor's own, if they are online."""
    online = set(backend.presence(pool.name).online)
    with backend.reading(visitor.caller) as reader:
        found = bots.house_and_own(reader, pool.name)
    return sorted((v for v in found if v.bot in online), key=lambda v: v.kind is BotKind.HOUSE)


def _key(request: Request) -> str:
    return request.cookies.get(SEAT_COOKIE, "")[:100]


def _table(request: Request) -> str:
    """A name for the visitor's table that does not give its key away."""
    return digest(_key(request))[:16]


def _seat_if_any(request: Request, backend: Backend) -> pb.GetSeatResponse | None:
    if not (key := _key(request)):
        return None
    try:
        return backend.ask(backend.referee.GetSeat, pb.GetSeatRequest(key=key, first=NO_STEPS))
    except Refusal as refusal:
        if refusal.reason is Reason.NOT_FOUND:
            return None
        raise


def _leave(request: Request, backend: Backend) -> None:
    if key := _key(request):
        with suppress(Refusal):
            backend.ask(backend.referee.Leave, pb.LeaveRequest(key=key))
