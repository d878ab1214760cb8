"""A tournament for a route: what is stored, shared among visitors, and what the referee knows."""

from typing import Annotated

from fastapi import Depends

from arena.protocol.errors import Refusal
from arena.queries.lookups import find_tournament
from arena.queries.reader import Reader
from arena.queries.tournaments import last_act
from arena.storage.tournaments import TournamentState, TournamentSummary
from arena.v1 import tournaments_pb2 as pb
from arena.web.acting import client_for
from arena.web.backend import CALL_TIME, Backend, TheArena
from arena.web.http.visitors import Visitor
from arena.web.results.finding import TheReader
from arena.web.tournaments.overview import Overview


def _overview(backend: TheArena, reader: TheReader, tournament: str) -> Overview:
    return overview_of(backend, reader, find_tournament(reader, tournament))


def overview_of(backend: Backend, reader: Reader, summary: TournamentSummary) -> Overview:
    if summary.started_at is None:
        return Overview.read(reader, summary)
    # Results may be a moment old, but what the organiser has just done shows at once.
    key = summary.id, reader.viewer.is_organiser, summary.state, summary.entrants, last_act(reader)
    kept = backend.settled if summary.state.ended else backend.recent
    return kept.get(("tournament", *key), lambda: Overview.read(reader, summary))


TheTournament = Annotated[Overview, Depends(_overview)]
"""For the parameter of a route with `{tournament}` in its path."""


def progress_of(backend: Backend, visitor: Visitor, summary: TournamentSummary) -> pb.Progress:
    """What only the referee knows. If it does not answer, the results can still be shown."""
    if summary.state.ended or summary.state is TournamentState.PAUSED:
        return pb.Progress()

    def ask() -> pb.Progress:
        with client_for(backend, visitor) as client:
            request = pb.WatchTournamentRequest(tournament=summary.name)
            return next(client.tournaments.WatchTournament(request, timeout=CALL_TIME)).progress

    try:
        return backend.replies.get(("progress", summary.id, summary.state), ask)
    except Refusal:
        return pb.Progress()
