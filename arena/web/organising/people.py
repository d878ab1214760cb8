"""Owners, who is behind them, and the import and erasure of a roster."""

from fastapi import APIRouter, Request, Response

from arena.actions.organising import NOT_ERASED
from arena.actions.people import erased, import_request, moves_of, new_tokens
from arena.client.arena_client import ArenaClient, paged
from arena.files.roster import class_list, parse_columns
from arena.referee.seeds import digest
from arena.v1 import admin_pb2 as pb
from arena.web.acting import ORGANISER_ONLY, TheClient
from arena.web.forms import FormData, TheForm, for_fields, go_to, show_form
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
        divisions = [line.strip() for line in typed["division"].splitlines() if line.strip()]
        asked = import_request(client, read, divisions, bool(typed["overwrite"]), notes.append)
        moves = moves_of(client, asked)
        # The button agrees to the moves that were shown beside it, and to no others.
        if moves and typed["agreed"] != (shown := digest("\n".join(moves))):
            return show_form(request, _page(client, typed, moves=moves, agreed=shown), typed)
        asked.allow_moves = bool(moves)
        enrolments = client.admin.ImportRoster(asked, timeout=None).enrolments
    except InputError as error:
        said = InputError(for_fields(str(error), _LABELS))
        return show_form(
            request, _page(client, typed), typed, said if "--" in str(error) else error
        )
    notes = [for_fields(note, _LABELS) for note in notes]
    notes += [f"{e.person.owner}: {'; '.join(e.changes)}." for e in enrolments if e.changes]
    new = sum(each.is_new for each in enrolments)
    context = {
        "made": new,
        "known": len(enrolments) - new,
        "noun": "member" if read.has_teams else "owner",
        "sheet": new_tokens(enrolments),
        "notes": notes,
    }
    return show_form(request, Page("organise/owners", "organising/imported.html", context))


@router.get("/erase", dependencies=ORGANISER_ONLY)
def ask_to_erase(request: Request, client: TheClient) -> Response:
    return show_form(request, _erase_page(client))


@router.post("/erase", dependencies=ORGANISER_ONLY)
def erase_roster(request: Request, client: TheClient, typed: TheForm) -> Response:
    asked = pb.EraseRosterRequest(whom=typed["whom"] or "nobody", reason=typed["reason"])
    try:
        reply = client.admin.EraseRoster(asked, timeout=None)
    except InputError as error:
        return show_form(request, _erase_page(client), typed, error)
    return go_to("organise/owners", f"Erased {erased(reply)}. {NOT_ERASED}")


def _erase_page(client: ArenaClient) -> Page:
    shown = client.admin.EraseRoster(pb.EraseRosterRequest())
    context = {"shown": shown, "how_many": erased(shown)}
    return Page("organise/owners/erase", "organising/erase_roster.html", context)


def _page(client: ArenaClient, typed: FormData, **more: object) -> Page:
    asked = pb.ListOwnersRequest(page_size=PAGE_SIZE, page_token=typed["after"])
    reply = client.admin.ListOwners(asked)
    return Page("organise/owners", "organising/owners.html", {"listed": reply, **more})
