"""Owners, who is behind them, and the import and erasure of a roster."""

from fastapi import APIRouter, Response

from arena.actions.organising import NOT_ERASED
from arena.actions.people import erased, import_request, moves_of, new_tokens
from arena.client.arena_client import ArenaClient
from arena.files.roster import class_list, parse_columns
from arena.referee.seeds import digest
from arena.v1 import admin_pb2 as pb
from arena.web.forms import for_fields, go_to
from arena.web.site import Page
from arena.web.visits import ORGANISER_ONLY, TheVisit, Visit
from engine import InputError

router = APIRouter(prefix="/owners")

PAGE_SIZE = 200
_LABELS = {"column": "Columns", "encoding": "Encoding", "overwrite": "Overwrite"}


@router.get("")
def listing(visit: TheVisit) -> Response:
    return visit.form(_page(visit))


@router.post("", dependencies=ORGANISER_ONLY)
def import_roster(visit: TheVisit) -> Response:
    client, typed, notes = visit.client, visit.typed, list[str]()
    try:
        typed.read_files(notes.append)
        columns, divisions = parse_columns(typed.lines("column")), typed.lines("division")
        source = typed.source("roster", "the roster")
        read = class_list(typed["roster"], source, columns, notes.append)
        asked = import_request(client, read, divisions, bool(typed["overwrite"]), notes.append)
        moves = moves_of(client, asked)
        # The button agrees to the moves that were shown beside it, and to no others.
        if moves and typed["agreed"] != (shown := digest("\n".join(moves))):
            return visit.form(_page(visit, moves=moves, agreed=shown), typed)
        asked.allow_moves = bool(moves)
        enrolments = client.admin.ImportRoster(asked, timeout=None).enrolments
    except InputError as error:
        said = InputError(for_fields(str(error), _LABELS))
        return visit.refuse(_page(visit), said if "--" in str(error) else error)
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
    return visit.form(Page("organise/owners", "organising/imported.html", context))


@router.get("/erase", dependencies=ORGANISER_ONLY)
def ask_to_erase(visit: TheVisit) -> Response:
    return visit.form(_erase_page(visit.client))


@router.post("/erase", dependencies=ORGANISER_ONLY)
def erase_roster(visit: TheVisit) -> Response:
    asked = pb.EraseRosterRequest(
        whom=visit.typed["whom"] or "nobody", reason=visit.typed["reason"]
    )
    try:
        reply = visit.client.admin.EraseRoster(asked, timeout=None)
    except InputError as error:
        return visit.refuse(_erase_page(visit.client), error)
    return go_to("organise/owners", f"Erased {erased(reply)}. {NOT_ERASED}")


def _erase_page(client: ArenaClient) -> Page:
    shown = client.admin.EraseRoster(pb.EraseRosterRequest())
    context = {"shown": shown, "how_many": erased(shown)}
    return Page("organise/owners/erase", "organising/erase_roster.html", context)


def _page(visit: Visit, **more: object) -> Page:
    asked = pb.ListOwnersRequest(page_size=PAGE_SIZE, page_token=visit.typed["after"])
    reply = visit.client.admin.ListOwners(asked)
    return Page("organise/owners", "organising/owners.html", {"listed": reply, **more})
