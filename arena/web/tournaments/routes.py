"""Tournaments over HTTP, and an owner's sign-up for one."""

from fastapi import APIRouter, HTTPException, Request, Response

from arena.actions.tournaments import sign_up, withdraw
from arena.queries import bots
from arena.queries.paging import Pager
from arena.queries.tournaments import newest
from arena.storage.accounts.registry import BotState
from arena.web.acting import TheClient
from arena.web.backend import Backend, TheArena
from arena.web.forms import TheForm, go_to, show_form
from arena.web.http.app import show
from arena.web.http.visitors import TheVisitor, Visitor
from arena.web.results.finding import TheReader
from arena.web.site import Page
from arena.web.tournaments.finding import TheTournament, progress_of
from arena.web.tournaments.overview import Overview, list_page
from engine import InputError

PAGE_SIZE = 24

router = APIRouter(prefix="/tournaments", include_in_schema=False)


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
