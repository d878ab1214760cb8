"""A person at a table. The referee keeps the seat and a cookie its key, so a reload is safe."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Form, Response
from fastapi.responses import JSONResponse

from arena.protocol.errors import Reason, Refusal
from arena.queries import bots
from arena.queries.lookups import busiest_pool
from arena.queries.matches import find_match
from arena.referee.seeds import digest
from arena.settings.config import Pool
from arena.settings.terms import PERSON_BANK, PERSON_MOVE_TIME
from arena.storage.accounts.registry import BotKind
from arena.v1 import site_pb2 as pb
from arena.web.forms import Question, go_to
from arena.web.http.visitors import keep_secret
from arena.web.live.watching import NO_STEPS, MatchSnapshot, Step
from arena.web.site import Page
from arena.web.visits import TheVisit, Visit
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
def choose(visit: TheVisit, pool: str | None = None) -> Response:
    chosen = visit.config.pool(pool) if pool else busiest_pool(visit.reader)
    return visit.form(_page(visit, chosen))


@router.post("")
def sit(
    visit: TheVisit,
    pool: Annotated[str, Form()],
    opponent: Annotated[list[str] | None, Form(max_length=20)] = None,
    seat: Annotated[int, Form(ge=0, lt=100)] = 0,
) -> Response:
    chosen, caller = visit.config.pool(pool), visit.visitor
    _leave(visit)
    asked = pb.SitRequest(
        pool=chosen.name,
        seat=seat,
        opponents=[name[:100] for name in opponent or () if name],
        owner_id=caller.owner.id if caller.owner else 0,
        address=caller.network,
    )
    try:
        key = visit.backend.ask(visit.backend.referee.Sit, asked).key
    except Refusal as refusal:
        return visit.form(_page(visit, chosen), error=refusal)
    response = go_to("play/table")
    keep_secret(visit.request, response, SEAT_COOKIE, key)
    return response


@router.get("/table")
def table(visit: TheVisit) -> Response:
    if not (seat := _seat_if_any(visit)):
        response = go_to("play", _TABLE_GONE if _key(visit) else "")
        response.delete_cookie(SEAT_COOKIE)
        return response
    pool = visit.config.pool(seat.pool)
    game = pool.terms.setup.game
    context = {"pool": pool, "game": game, "replaced": seat.replaced, "table": _table(visit)}
    return visit.form(Page("play/table", "seat.html", context))


@router.get("/steps.json")
def steps(visit: TheVisit, first: Step = None) -> Response:
    seat = _seat(visit, first)
    if seat.HasField("playing"):
        snapshot = MatchSnapshot.under_way(seat.playing)
    elif seat.match_id and not seat.failure:
        match = find_match(visit.reader, seat.match_id)
        last = len(match.deals[0].moves)
        snapshot = MatchSnapshot.finished(match, 0, last if first is None else first, [seat.seat])
    else:
        waiting = {"match": seat.match_id, "steps": [], "over": bool(seat.failure)}
        return JSONResponse(waiting | {"void_reason": seat.failure})
    turn = {"id": seat.turn_id, "seconds": seat.seconds_left} if seat.HasField("turn_id") else None
    return JSONResponse(snapshot.to_json() | {"turn": turn})


@router.post("/steps.json")
def move(
    visit: TheVisit,
    turn: Annotated[int, Body(ge=0, lt=2**32)],
    move: Annotated[str, Body(min_length=1, max_length=MOVE_LENGTH)],
    match: Annotated[str, Body(pattern=r"^[ -~]{0,100}$")] = "",
    first: Step = None,
) -> Response:
    asked = pb.MakeMoveRequest(key=_key(visit), turn_id=turn, move=move, match_id=match)
    visit.backend.ask(visit.backend.referee.MakeMove, asked)
    return steps(visit, first)


def _check_tab(visit: TheVisit, table: str = "") -> None:
    """All tabs share the cookie, so a page names the table that it was made for."""
    if table and table != _table(visit):
        raise Refusal(Reason.WRONG_STATE, "that tab is for a table that you have already left")


@router.get("/leave", dependencies=[Depends(_check_tab)])
def ask_to_leave(visit: TheVisit) -> Response:
    return visit.form(_LEAVE) if _is_playing(visit) else go_to("play")


@router.post("/leave", dependencies=[Depends(_check_tab)])
def leave(visit: TheVisit) -> Response:
    called_off = _is_playing(visit)
    _leave(visit)
    response = go_to("play", "You left the table, so the deal is void." if called_off else "")
    response.delete_cookie(SEAT_COOKIE)
    return response


def _page(visit: Visit, pool: Pool) -> Page:
    """It offers the house's bots and the visitor's own, if they are online."""
    online = set(visit.backend.presence(pool.name).online)
    opponents = (bot for bot in bots.house_and_own(visit.reader, pool.name) if bot.bot in online)
    context = {
        "pools": visit.config.all_pools,
        "pool": pool,
        "opponents": sorted(opponents, key=lambda bot: bot.kind is BotKind.HOUSE),
        "seated": _is_playing(visit),
        "move_time": PERSON_MOVE_TIME,
        "bank": PERSON_BANK,
    }
    return Page("play", "play.html", context)


def _is_playing(visit: Visit) -> bool:
    return bool((seat := _seat_if_any(visit)) and seat.HasField("playing"))


def _key(visit: Visit) -> str:
    return visit.request.cookies.get(SEAT_COOKIE, "")[:100]


def _table(visit: Visit) -> str:
    """A name for the visitor's table that does not give its key away."""
    return digest(_key(visit))[:16]


def _seat(visit: Visit, first: int | None) -> pb.GetSeatResponse:
    asked = pb.GetSeatRequest(key=_key(visit), first=first)
    return visit.backend.ask(visit.backend.referee.GetSeat, asked)


def _seat_if_any(visit: Visit) -> pb.GetSeatResponse | None:
    try:
        return _seat(visit, NO_STEPS) if _key(visit) else None
    except Refusal as refusal:
        if refusal.reason is Reason.NOT_FOUND:
            return None
        raise


def _leave(visit: Visit) -> None:
    if key := _key(visit):
        with suppress(Refusal):
            visit.backend.ask(visit.backend.referee.Leave, pb.LeaveRequest(key=key))
