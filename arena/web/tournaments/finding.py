"""Look-ups for the pages and the API. A private tournament exists only for an organiser."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException

from arena.protocol.errors import Refusal
from arena.storage import tournaments
from arena.storage.tournaments import TournamentState, TournamentSummary
from arena.v1 import tournaments_pb2 as pb
from arena.web.acting import Agent
from arena.web.backend import CALL_TIME, Backend, TheArena
from arena.web.http.visitors import TheVisitor, Visitor
from arena.web.site import slug
from arena.web.tournaments.overview import Overview


def newest(
    backend: Backend, visitor: Visitor, size: int, before: int | None = None
) -> tuple[list[TournamentSummary], int | None]:
    """A page of tournaments, and the `before` of the next if there is one."""
    with backend.reading() as db:
        found = tournaments.newest_first(db, size + 1, before, visitor.is_organiser)
    return found[:size], found[size - 1].id if len(found) > size else None


def find_tournament(backend: TheArena, visitor: TheVisitor, tournament: str) -> Overview:
    """By its name or its `slug`."""
    with backend.reading() as db:
        names = tournaments.names(db) if tournament.startswith("~") else []
        name = next((name for name in names if slug(name) == tournament), tournament)
        summary = tournaments.find(db, name, visitor.is_organiser)
        if summary is None:
            raise HTTPException(404, "There is no tournament of that name, or it is private.")
        if summary.started_at is None:
            return Overview.read(db, summary.id)
        # Results may be a moment old, but what the organiser has just done shows at once.
        key = "tournament", summary.id, summary.state, summary.entrants, summary.ended_at
        kept = backend.settled if summary.state.ended else backend.recent
        return kept.get(key, lambda: Overview.read(db, summary.id))


TheTournament = Annotated[Overview, Depends(find_tournament)]
"""For the parameter of a route with `{tournament}` in its path."""


def progress_of(backend: Backend, visitor: Visitor, summary: TournamentSummary) -> pb.Progress:
    """What only the referee knows. If it does not answer, the results can still be shown."""
    if summary.state.ended or summary.state is TournamentState.PAUSED:
        return pb.Progress()

    def ask() -> pb.Progress:
        with Agent(backend, visitor) as agent:

            def first(request: pb.WatchTournamentRequest, **options: Any) -> pb.Progress:
                progress: pb.Progress
                progress = next(agent.tournaments.WatchTournament(request, **options)).progress
                return progress

            return agent.call(first, pb.WatchTournamentRequest(tournament=summary.name), CALL_TIME)

    try:
        return backend.replies.get(("progress", summary.id, summary.state), ask)
    except Refusal:
        return pb.Progress()
