"""Tournaments over HTTP, and an owner's sign-up for one."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from arena.actions.tournaments import sign_up, withdraw
from arena.competition.formats.tournament import TournamentState
from arena.protocol.errors import Refusal
from arena.queries import bots
from arena.queries.lookups import find_tournament
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.queries.tournaments import last_act, newest
from arena.storage.accounts.registry import BotState
from arena.storage.tournaments import TournamentSummary
from arena.v1 import tournaments_pb2 as pb
from arena.web.acting import TheClient, client_for
from arena.web.backend import CALL_TIME, Backend, TheArena
from arena.web.forms import TheForm, go_to, show_form
from arena.web.http.app import show
from arena.web.http.visitors import TheReader, TheVisitor, Visitor
from arena.web.site import Page
from arena.web.tournaments.overview import Overview, list_page
from engine import InputError

PAGE_SIZE = 24

router = APIRouter(prefix="/tournaments", include_in_schema=False)


def _overview(backend: TheArena, reader: TheReader, tournament: str) -> Overview:
    return overview_of(backend, reader, find_tournament(reader, tournament))


def overview_of(backend: Backend, reader: Reader, summary: TournamentSummary) -> Overview:
    if summary.started_at is None:
        return Overview.read(reader, summary)
    # Results may be a moment old, but what the organiser has just done shows at once.
    key = summary.id, reader.viewer.is_staff, summary.state, summary.entrants, last_act(reader)
    kept = backend.settled if summary.state.ended else backend.recent
    return kept.get(("tournament", *key), lambda: Overview.read(reader, summary))


TheTournament = Annotated[Overview, Depends(_overview)]
"""For the parameter of a route with `{tournament}` in its path."""


def progress_of(backend: Backend, visitor: Visitor, summary: TournamentSummary) -> pb.Progress:
    """What only the referee knows. If it does not answer, the results can still be shown."""
    if summary.state.ended or summary.state is TournamentState.PAUSED:
        return pb.Progress()

    def ask() -> pb.Progress:
        with client_for(backend, visitor) as client:
            request = pb.WatchTournamentRequest(tournament=summary.name)
            return next(client.tournaments.WatchTournament(request, timeout=CALL_TIME)).progress

    try:
        return backend.replies.get(("progress", summary.id, summary.state, visitor.is_staff), ask)
    except Refusal:
        return pb.Progress()


@router.get("")
def listing(request: Request, reader: TheReader, before: str = "") -> Response:
    return show(request, list_page(*newest(reader, Pager.of(PAGE_SIZE, before)), not before))


@router.get("/{tournament}")
def one(request: Request, backend: TheArena, visitor: TheVisitor, event: TheTournament) -> Response:
    return show_form(request, _page(backend, visitor, event))


@router.get("/{tournament}/tables/{number}")
def tables(request: Request, event: TheTournament, number: int) -> Response:
    if not 1 <= number <= len(event.table_pages):
        raise HTTPException(404, "The tournament has no such page of tables.")
    return show(request, event.tables_page(number))


@router.post("/{tournament}")
def enter_or_leave(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    client: TheClient,
    event: TheTournament,
    typed: TheForm,
) -> Response:
    action, bot = (withdraw, typed["leave"]) if typed["leave"] else (sign_up, typed["enter"])
    try:
        done = action(client, event.summary.name, bot)
    except InputError as error:
        return show_form(request, _page(backend, visitor, event), typed, error)
    return go_to(event.path, done.said)


def _page(backend: Backend, visitor: Visitor, event: Overview) -> Page:
    summary, owner = event.summary, visitor.caller.owner
    members = event.stored.members.values()
    entered = {m.bot: m for m in members if owner and m.version.owner.id == owner.id}
    with backend.reading(visitor.caller) as reader:
        own = bots.own(reader) if summary.sign_up_open else []
    eligible = [v.bot for v in own if v.pool == summary.pool and v.state is not BotState.RETIRED]
    return event.page(progress_of(backend, visitor, summary), entered=entered, eligible=eligible)
