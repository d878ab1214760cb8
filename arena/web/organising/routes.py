"""The organiser's desk and reports, and the one check that guards all of these pages."""

import io
import time

from fastapi import APIRouter, Request, Response

from arena.queries.paging import Pager
from arena.queries.reader import Role
from arena.queries.tournaments import newest
from arena.records.sheets import write_gradebook
from arena.storage.audit_log import ladder_paused
from arena.storage.matches.voids import game_failures
from arena.v1.admin_pb2 import ListActsRequest, ListStaffRequest
from arena.v1.rating_admin_pb2 import GetCollusionReportRequest
from arena.v1.tournaments_pb2 import GetTournamentRequest
from arena.web.acting import ORGANISER_ONLY, TheClient, only_for
from arena.web.backend import TheArena
from arena.web.forms import NOT_STORED, show_form
from arena.web.http.visitors import TheReader, TheVisitor
from arena.web.organising import acts, new_tournament, people
from arena.web.site import Page
from arena.web.tournaments.routes import TheTournament, progress_of

RECENT_TOURNAMENTS, RECENT_ACTS, ACTS_A_PAGE = 6, 5, 100
REPORT_TIME = 300.0
FAILURES_SHOWN_FOR = 24 * 3600

router = APIRouter(prefix="/organise", dependencies=[only_for(Role.STAFF)], include_in_schema=False)
router.include_router(acts.router)
router.include_router(people.router)
router.include_router(new_tournament.router, dependencies=ORGANISER_ONLY)


@router.get("")
def desk(
    request: Request, backend: TheArena, visitor: TheVisitor, reader: TheReader, client: TheClient
) -> Response:
    found, _ = newest(reader, Pager.of(RECENT_TOURNAMENTS, ""))
    context = {
        "found": found,
        "progress": {summary.name: progress_of(backend, visitor, summary) for summary in found},
        "acts": client.admin.ListActs(ListActsRequest(page_size=RECENT_ACTS)).acts,
        "pools": reader.config.all_pools,
        "failures": game_failures(reader.db, time.time() - FAILURES_SHOWN_FOR),
        "paused": ladder_paused(reader.db),
    }
    return show_form(request, Page("organise", "organising/desk.html", context))


@router.get("/log")
def log(request: Request, client: TheClient, before: str = "") -> Response:
    asked = ListActsRequest(page_size=ACTS_A_PAGE, page_token=before)
    context = {"listed": client.admin.ListActs(asked)}
    return show_form(request, Page("organise/log", "organising/log.html", context))


@router.get("/staff", dependencies=ORGANISER_ONLY)
def staff(request: Request, client: TheClient) -> Response:
    context = {"staff": client.admin.ListStaff(ListStaffRequest()).staff}
    return show_form(request, Page("organise/staff", "organising/staff.html", context))


@router.get("/collusion/{pool}")
def collusion(request: Request, backend: TheArena, client: TheClient, pool: str) -> Response:
    chosen = backend.config.pool(pool)
    asked = GetCollusionReportRequest(pool=chosen.name)
    report = client.rating_admin.GetCollusionReport(asked, timeout=REPORT_TIME)
    context = {"report": report, "pool": chosen, "pools": backend.config.all_pools}
    page = Page(f"organise/collusion/{chosen.name}", "organising/collusion.html", context)
    return show_form(request, page)


@router.get("/tournaments/{tournament}")
def steering(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    client: TheClient,
    event: TheTournament,
) -> Response:
    progress = progress_of(backend, visitor, event.summary)
    context = {"event": event, "progress": progress, "people": people.people(client)}
    return show_form(request, Page(f"organise/{event.path}", "organising/steering.html", context))


@router.get("/tournaments/{tournament}/gradebook.csv")
def gradebook(client: TheClient, event: TheTournament) -> Response:
    asked = GetTournamentRequest(tournament=event.summary.name)
    sheet = io.StringIO()
    write_gradebook(sheet, client.tournaments.GetTournament(asked))
    saved_as = f'attachment; filename="gradebook-{event.summary.id}.csv"'
    headers = {"Content-Disposition": saved_as, **NOT_STORED}
    return Response(sheet.getvalue(), media_type="text/csv", headers=headers)
