"""Owners, who is behind them, and the import of a roster."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from arena.client.arena_client import ArenaClient, paged
from arena.competition.people import Person
from arena.files.roster import class_list, parse_columns, token_sheet
from arena.protocol.plain_values import from_proto
from arena.v1 import admin_pb2 as pb
from arena.web.acting import ORGANISER_ONLY, TheClient
from arena.web.forms import FormData, TheForm, for_fields, show_form
from arena.web.site import Page
from engine import InputError

router = APIRouter(prefix="/owners")

PAGE_SIZE = 200
_LABELS = {"column": "Columns", "encoding": "Encoding", "overwrite": "Overwrite"}


def people(client: ArenaClient) -> dict[str, pb.OwnerDetails]:
    """By owner name."""
    found = paged(client.admin.ListOwners, pb.ListOwnersRequest(), "owners")
    return {each.owner: each for each in found}


@router.get("")
def listing(request: Request, client: TheClient, typed: TheForm) -> Response:
    return show_form(request, _page(client, typed))


@router.post("", dependencies=ORGANISER_ONLY)
def import_roster(request: Request, client: TheClient, typed: TheForm) -> Response:
    notes: list[str] = []
    try:
        typed.read_files(notes.append)
        columns = parse_columns([line for line in typed["column"].splitlines() if line.strip()])
        read = class_list(
            typed["roster"], typed.source("roster", "the roster"), columns, notes.append
        )
        listed = [pb.Person(**asdict(each.person)) for each in read.people]
        asked = pb.ImportRosterRequest(people=listed, overwrite=bool(typed["overwrite"]))
        enrolments = client.admin.ImportRoster(asked).enrolments
    except InputError as error:
        said = InputError(for_fields(str(error), _LABELS))
        return show_form(
            request, _page(client, typed), typed, said if "--" in str(error) else error
        )
    new = [(from_proto(Person, each.person), each.token) for each in enrolments if each.token]
    notes += [f"{e.person.owner}: {'; '.join(e.changes)}." for e in enrolments if e.changes]
    context = {
        "made": len(new),
        "known": len(enrolments) - len(new),
        "sheet": token_sheet(new),
        "notes": [for_fields(note, _LABELS) for note in notes],
    }
    return show_form(request, Page("organise/owners", "organising/imported.html", context))


def _page(client: ArenaClient, typed: FormData) -> Page:
    asked = pb.ListOwnersRequest(page_size=PAGE_SIZE, page_token=typed["after"])
    reply = client.admin.ListOwners(asked)
    return Page("organise/owners", "organising/owners.html", {"listed": reply})
