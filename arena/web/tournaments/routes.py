"""Tournaments over HTTP, and an owner's sign-up for one."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Response

from arena.actions.tournaments import sign_up, withdraw
from arena.competition.formats.tournament import TournamentState
from arena.protocol.errors import Refusal
from arena.queries import bots
from arena.queries.lookups import find_tournament
from arena.queries.paging import Pager
from arena.queries.tournaments import last_act, newest
from arena.storage.accounts.registry import BotState
from arena.storage.tournaments import TournamentSummary
from arena.v1 import tournaments_pb2 as pb
from arena.web.backend import CALL_TIME
from arena.web.forms import go_to
from arena.web.site import Page
from arena.web.tournaments.overview import Overview, list_page
from arena.web.visits import TheVisit, Visit
from engine import InputError

PAGE_SIZE = 24

router = APIRouter(prefix="/tournaments", include_in_schema=False)


def _overview(visit: TheVisit, tournament: str) -> Overview:
    return overview_of(visit, find_tournament(visit.reader, tournament))


def overview_of(visit: Visit, summary: TournamentSummary) -> Overview:
    backend, reader = visit.backend, visit.reader
    if summary.started_at is None:
        return Overview.read(reader, summary)
    # Results may be a moment old, but what the organiser has just done shows at once.
    key = summary.id, reader.viewer.is_staff, summary.state, summary.entrants, last_act(reader)
    kept = backend.settled if summary.state.ended else backend.recent
    return kept.get(("tournament", *key), lambda: Overview.read(reader, summary))


TheTournament = Annotated[Overview, Depends(_overview)]
"""For the parameter of a route with `{tournament}` in its path."""


def progress_of(visit: Visit, summary: TournamentSummary) -> pb.Progress:
    """What only the referee knows. If it does not answer, the results can still be shown."""
    if summary.state.ended or summary.state is TournamentState.PAUSED:
        return pb.Progress()

    def ask() -> pb.Progress:
        request = pb.WatchTournamentRequest(tournament=summary.name)
        return next(visit.client.tournaments.WatchTournament(request, timeout=CALL_TIME)).progress

    key = "progress", summary.id, summary.state, visit.visitor.is_staff
    try:
        return visit.backend.replies.get(key, ask)
    except Refusal:
        return pb.Progress()


@router.get("")
def listing(visit: TheVisit, before: str = "") -> Response:
    return visit.show(list_page(*newest(visit.reader, Pager.of(PAGE_SIZE, before)), not before))


@router.get("/{tournament}")
def one(visit: TheVisit, event: TheTournament) -> Response:
    return visit.form(_page(visit, event))


@router.get("/{tournament}/tables/{number}")
def tables(visit: TheVisit, event: TheTournament, number: int) -> Response:
    if not 1 <= number <= len(event.table_pages):
        raise HTTPException(404, "The tournament has no such page of tables.")
    return visit.show(event.tables_page(number))


@router.post("/{tournament}")
def enter_or_leave(visit: TheVisit, event: TheTournament) -> Response:
    leaver = visit.typed["leave"]
    action, bot = (withdraw, leaver) if leaver else (sign_up, visit.typed["enter"])
    try:
        done = action(visit.client, event.summary.name, bot)
    except InputError as error:
        return visit.refuse(_page(visit, event), error)
    return go_to(event.path, done.said)


def _page(visit: Visit, event: Overview) -> Page:
    summary, owner = event.summary, visit.visitor.owner
    members = event.stored.members.values()
    entered = {m.bot: m for m in members if owner and m.version.owner.id == owner.id}
    own = bots.own(visit.reader) if summary.sign_up_open else []
    eligible = [v.bot for v in own if v.pool == summary.pool and v.state is not BotState.RETIRED]
    return event.page(progress_of(visit, summary), entered=entered, eligible=eligible)
