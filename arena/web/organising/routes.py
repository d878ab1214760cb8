"""The organiser's desk and reports, and the one check that guards all of these pages."""

import io

from fastapi import APIRouter, Request, Response

from arena.queries.callers import Role
from arena.records.gradebook import write_gradebook
from arena.storage.audit_log import ladder_paused
from arena.v1.admin_pb2 import ListActsRequest
from arena.v1.rating_admin_pb2 import GetCollusionReportRequest
from arena.v1.tournaments_pb2 import GetTournamentRequest
from arena.web.acting import TheAgent, only_for
from arena.web.backend import TheArena
from arena.web.forms import NOT_STORED, show_form
from arena.web.http.visitors import TheVisitor
from arena.web.organising import acts, making, people
from arena.web.site import Page
from arena.web.tournaments.finding import TheTournament, newest, progress_of

RECENT_TOURNAMENTS, RECENT_ACTS, ACTS_A_PAGE = 6, 5, 100
REPORT_TIME = 300.0

router = APIRouter(prefix="/organise", dependencies=[only_for(Role.ADMIN)], include_in_schema=False)
for part in (acts, making, people):
    router.include_router(part.router)


@router.get("")
def desk(request: Request, backend: TheArena, visitor: TheVisitor, agent: TheAgent) -> Response:
    with backend.reading() as db:
        paused = ladder_paused(db)
    context = {
        "found": newest(backend, visitor, RECENT_TOURNAMENTS)[0],
        "acts": agent.call(agent.admin.ListActs, ListActsRequest(page_size=RECENT_ACTS)).acts,
        "pools": backend.config.all_pools,
        "paused": paused,
    }
    return show_form(request, Page("organise", "organising/desk.html", context))


@router.get("/log")
def log(request: Request, agent: TheAgent, before: str = "") -> Response:
    asked = ListActsRequest(page_size=ACTS_A_PAGE, page_token=before)
    context = {"listed": agent.call(agent.admin.ListActs, asked)}
    return show_form(request, Page("organise/log", "organising/log.html", context))


@router.get("/collusion/{pool}")
def collusion(request: Request, backend: TheArena, agent: TheAgent, pool: str) -> Response:
    chosen = backend.config.pool(pool)
    asked = GetCollusionReportRequest(pool=chosen.name)
    report = agent.call(agent.ratings.GetCollusionReport, asked, REPORT_TIME)
    context = {"report": report, "pool": chosen, "pools": backend.config.all_pools}
    page = Page(f"organise/collusion/{chosen.name}", "organising/collusion.html", context)
    return show_form(request, page)


@router.get("/tournaments/{tournament}")
def steering(
    request: Request, backend: TheArena, visitor: TheVisitor, agent: TheAgent, event: TheTournament
) -> Response:
    progress = progress_of(backend, visitor, event.summary)
    context = {"event": event, "progress": progress, "people": people.people(agent)}
    return show_form(request, Page(f"organise/{event.path}", "organising/steering.html", context))


@router.get("/tournaments/{tournament}/gradebook.csv")
def gradebook(agent: TheAgent, event: TheTournament) -> Response:
    asked = GetTournamentRequest(tournament=event.summary.name)
    sheet = io.StringIO()
    write_gradebook(sheet, agent.call(agent.tournaments.GetTournament, asked))
    saved_as = f'attachment; filename="gradebook-{event.summary.id}.csv"'
    headers = {"Content-Disposition": saved_as, **NOT_STORED}
    # The byte-order mark makes Excel read it as UTF-8.
    return Response("\ufeff" + sheet.getvalue(), media_type="text/csv", headers=headers)
