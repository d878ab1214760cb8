"""Owners, who is behind them, and the import of a roster."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from arena.client.arena_client import ArenaClient, paged
from arena.competition.people import Person
from arena.files.roster import roster_from_text, token_sheet
from arena.files.text import doubtful_line
from arena.protocol.plain_values import from_proto
from arena.v1 import admin_pb2 as pb
from arena.web.acting import TheClient
from arena.web.forms import FormData, TheForm, show_form
from arena.web.site import Page
from engine import InputError
from engine.text import quote

router = APIRouter(prefix="/owners")

PAGE_SIZE = 200
_IF_WRONG = "If that looks wrong, save it as .xlsx or as CSV UTF-8, and import it again."


def people(client: ArenaClient) -> dict[str, pb.OwnerDetails]:
    """By owner name."""
    found = paged(client.admin.ListOwners, pb.ListOwnersRequest(), "owners")
    return {each.owner: each for each in found}


@router.get("")
def listing(request: Request, client: TheClient, typed: TheForm) -> Response:
    return show_form(request, _page(client, typed))


@router.post("")
def import_roster(request: Request, client: TheClient, typed: TheForm) -> Response:
    notes: list[str] = []
    try:
        for source, data in typed.files.values():
            if not data.startswith(b"PK") and (line := doubtful_line(data)):
                notes.append(f"{source} was read as Windows-1252: {quote(line)}. {_IF_WRONG}")
        typed.read_files()
        listed = roster_from_text(
            typed["roster"], typed.source("roster", "the roster"), notes.append
        )
        asked = pb.ImportRosterRequest(people=[pb.Person(**asdict(person)) for person in listed])
        enrolments = client.admin.ImportRoster(asked).enrolments
    except InputError as error:
        return show_form(request, _page(client, typed), typed, error)
    new = [(from_proto(Person, each.person), each.token) for each in enrolments if each.token]
    notes += [f"{e.person.owner}: {'; '.join(e.changes)}." for e in enrolments if e.changes]
    context = {
        "made": len(new),
        "known": len(enrolments) - len(new),
        "sheet": token_sheet(new),
        "notes": notes,
    }
    return show_form(request, Page("organise/owners", "organising/imported.html", context))


def _page(client: ArenaClient, typed: FormData) -> Page:
    asked = pb.ListOwnersRequest(page_size=PAGE_SIZE, page_token=typed["after"])
    reply = client.admin.ListOwners(asked)
    return Page("organise/owners", "organising/owners.html", {"listed": reply})
