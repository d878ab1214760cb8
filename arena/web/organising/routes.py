"""The organiser's desk and reports, and the one check that guards all of these pages."""

import io
import time

from fastapi import APIRouter, Response

from arena.client.arena_client import paged
from arena.queries.paging import Pager
from arena.queries.reader import Role
from arena.queries.tournaments import newest
from arena.records.sheets import write_gradebook
from arena.storage.audit_log import ladder_paused
from arena.storage.matches.voids import game_failures
from arena.v1.admin_pb2 import ListActsRequest, ListOwnersRequest, ListStaffRequest
from arena.v1.rating_admin_pb2 import GetCollusionReportRequest
from arena.v1.tournaments_pb2 import GetTournamentRequest
from arena.web.forms import NOT_STORED
from arena.web.organising import acts, new_tournament, people
from arena.web.site import Page
from arena.web.tournaments.routes import TheTournament, progress_of
from arena.web.visits import ORGANISER_ONLY, TheVisit, only_for

RECENT_TOURNAMENTS, RECENT_ACTS, ACTS_A_PAGE = 6, 5, 100
REPORT_TIME = 300.0
FAILURES_SHOWN_FOR = 24 * 3600

router = APIRouter(prefix="/organise", dependencies=[only_for(Role.STAFF)], include_in_schema=False)
router.include_router(acts.router)
router.include_router(people.router)
router.include_router(new_tournament.router, dependencies=ORGANISER_ONLY)


@router.get("")
def desk(visit: TheVisit) -> Response:
    found, _ = newest(visit.reader, Pager.of(RECENT_TOURNAMENTS, ""))
    context = {
        "found": found,
        "progress": {summary.name: progress_of(visit, summary) for summary in found},
        "acts": visit.client.admin.ListActs(ListActsRequest(page_size=RECENT_ACTS)).acts,
        "pools": visit.config.all_pools,
        "failures": game_failures(visit.reader.db, time.time() - FAILURES_SHOWN_FOR),
        "paused": ladder_paused(visit.reader.db),
    }
    return visit.form(Page("organise", "organising/desk.html", context))


@router.get("/log")
def log(visit: TheVisit, before: str = "") -> Response:
    asked = ListActsRequest(page_size=ACTS_A_PAGE, page_token=before)
    context = {"listed": visit.client.admin.ListActs(asked)}
    return visit.form(Page("organise/log", "organising/log.html", context))


@router.get("/staff", dependencies=ORGANISER_ONLY)
def staff(visit: TheVisit) -> Response:
    context = {"staff": visit.client.admin.ListStaff(ListStaffRequest()).staff}
    return visit.form(Page("organise/staff", "organising/staff.html", context))


@router.get("/collusion/{pool}")
def collusion(visit: TheVisit, pool: str) -> Response:
    chosen = visit.config.pool(pool)
    asked = GetCollusionReportRequest(pool=chosen.name)
    report = visit.client.rating_admin.GetCollusionReport(asked, timeout=REPORT_TIME)
    context = {"report": report, "pool": chosen, "pools": visit.config.all_pools}
    page = Page(f"organise/collusion/{chosen.name}", "organising/collusion.html", context)
    return visit.form(page)


@router.get("/tournaments/{tournament}")
def steering(visit: TheVisit, event: TheTournament) -> Response:
    progress = progress_of(visit, event.summary)
    owners = paged(visit.client.admin.ListOwners, ListOwnersRequest(), "owners")
    context = {"event": event, "progress": progress, "people": {o.owner: o for o in owners}}
    return visit.form(Page(f"organise/{event.path}", "organising/steering.html", context))


@router.get("/tournaments/{tournament}/gradebook.csv")
def gradebook(visit: TheVisit, event: TheTournament) -> Response:
    asked = GetTournamentRequest(tournament=event.summary.name)
    sheet = io.StringIO()
    write_gradebook(sheet, visit.client.tournaments.GetTournament(asked))
    saved_as = f'attachment; filename="gradebook-{event.summary.id}.csv"'
    headers = {"Content-Disposition": saved_as, **NOT_STORED}
    return Response(sheet.getvalue(), media_type="text/csv", headers=headers)
