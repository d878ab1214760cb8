"""Watching. All who watch a deal share one question to the referee, a few times a second."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from arena.protocol.errors import Reason, Refusal
from arena.queries.matches import find_match, page
from arena.queries.paging import Pager
from arena.referee.terms import MAX_DEALS
from arena.v1 import site_pb2 as pb
from arena.web.backend import Backend, TheArena
from arena.web.http.app import show
from arena.web.http.visitors import TheVisitor, Visitor
from arena.web.live.snapshot import NO_STEPS, MatchSnapshot
from arena.web.site import Page

_JUST_FINISHED = 6

Step = Annotated[int | None, Query(ge=0, le=NO_STEPS)]

router = APIRouter(include_in_schema=False)


def open_tables(backend: Backend, visitor: Visitor) -> list[pb.OpenTable]:
    request = pb.ListTablesRequest(private_too=visitor.is_organiser)
    return list(backend.ask_for_all(backend.referee.ListTables, request).tables)


@router.get("/live")
def tables(request: Request, backend: TheArena, visitor: TheVisitor) -> Response:
    with backend.reading(visitor.caller) as reader:
        recent, _ = page(reader, Pager(_JUST_FINISHED))
    context = {"tables": open_tables(backend, visitor), "recent": recent}
    return show(request, Page("live", "live.html", context | {"pools": backend.config.all_pools}))


@router.get("/live/{match_id}")
def table(request: Request, backend: TheArena, visitor: TheVisitor, match_id: str) -> Response:
    snapshot = _snapshot(backend, visitor, match_id, None, NO_STEPS)
    game = snapshot.terms.setup.game
    context = {"game": game, "names": snapshot.names}
    return show(request, Page(f"live/{snapshot.match_id}", "watch.html", context))


@router.get("/live/{match_id}/steps.json")
def steps(
    backend: TheArena,
    visitor: TheVisitor,
    match_id: str,
    deal: Annotated[int | None, Query(ge=0, le=MAX_DEALS)] = None,
    first: Step = None,
) -> Response:
    return JSONResponse(_snapshot(backend, visitor, match_id, deal, first).to_json())


def _snapshot(
    backend: Backend, visitor: Visitor, match_id: str, deal: int | None, first: int | None
) -> MatchSnapshot:
    owner = visitor.caller.owner
    viewer = f"owner {owner.id}" if owner else visitor.caller.network
    request = pb.GetTableRequest(match_id=match_id[:100], deal=deal, first=first, viewer=viewer)

    def look() -> pb.GetTableResponse:
        try:
            return backend.ask(backend.referee.GetTable, request)
        except Refusal as refusal:
            if refusal.reason is Reason.LIMIT_REACHED:  # which must not be kept for other viewers
                raise HTTPException(429, str(refusal), {"Retry-After": "1"}) from None
            raise

    try:
        reply = backend.replies.get((request.match_id, deal, first), look)
        if visitor.is_organiser or not reply.table.private:
            return MatchSnapshot.under_way(reply)
    except Refusal as refusal:
        if refusal.reason is not Reason.NOT_FOUND:
            raise
    # A table stays open until its match is stored, so no match falls between the two.
    with backend.reading(visitor.caller) as reader:
        return MatchSnapshot.finished(find_match(reader, match_id), deal, first or 0)
