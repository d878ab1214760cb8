"""The full-screen view for a room. It follows a tournament, or else the ladder, by itself."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fastapi import APIRouter, Request, Response

from arena.competition.formats import BracketRound, GroupView, Side
from arena.protocol.errors import Refusal
from arena.queries import matches
from arena.queries.callers import PUBLIC
from arena.queries.lookups import busiest_pool
from arena.queries.matches import MatchFilter
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.queries.tournaments import newest
from arena.storage.tournaments import TournamentState, TournamentSummary
from arena.web.backend import Backend, TheArena
from arena.web.http.app import show
from arena.web.http.visitors import TheVisitor, Visitor
from arena.web.live.watching import open_tables
from arena.web.results.finding import TheReader, find_board
from arena.web.site import Page
from arena.web.tournaments.finding import TheTournament, overview_of, progress_of
from arena.web.tournaments.overview import Overview

ROWS_SHOWN = 12
"""On one slide, in all its groups together."""
TABLES_A_COLUMN, COLUMNS_SHOWN = 4, 3
WINNER_SHOWN_FOR = 3600.0
"""Seconds after a tournament's end. Then `/room` goes back to the ladder."""
_TOURNAMENTS_CONSIDERED, _MATCHES_CONSIDERED = 20, 10

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Slide:
    """A bracket's rounds, or the standings of some groups, or both."""

    title: str
    rounds: Sequence[BracketRound] = ()
    groups: Sequence[GroupView] = ()
    figure: str = "points"
    """The field of a standing that is shown: `points` or `score`."""


@router.get("/room")
def any_event(request: Request, backend: TheArena, reader: TheReader) -> Response:
    # A projector is often signed in as the organiser, and must not pick a private event.
    public, visitor = replace(reader, viewer=PUBLIC), Visitor(PUBLIC)
    if summary := _of_the_moment(public):
        return show(
            request, _event_page(backend, public, visitor, overview_of(backend, public, summary))
        )
    board = find_board(backend, public, busiest_pool(public).name)
    watched = _to_watch(backend, public, visitor, MatchFilter(pool=board.pool.name))
    context = {"event": None, "board": board, "watched": watched, "rows_shown": ROWS_SHOWN}
    return show(request, Page("room", "tournaments/room.html", context))


@router.get("/tournaments/{tournament}/room")
def one_event(
    request: Request,
    backend: TheArena,
    reader: TheReader,
    visitor: TheVisitor,
    event: TheTournament,
) -> Response:
    return show(request, _event_page(backend, reader, visitor, event))


def _of_the_moment(reader: Reader) -> TournamentSummary | None:
    """The newest that is under way, or else one that has just been won."""
    found, _ = newest(reader, Pager(_TOURNAMENTS_CONSIDERED))
    under_way = [s for s in found if s.started_at and not s.state.ended]
    under_way.sort(key=lambda summary: summary.state is not TournamentState.RUNNING)
    since = time.time() - WINNER_SHOWN_FOR
    won = [s for s in found if s.state is TournamentState.FINISHED and (s.ended_at or 0) > since]
    won.sort(key=lambda summary: -(summary.ended_at or 0))
    return next(iter(under_way + won), None)


def _event_page(backend: Backend, reader: Reader, visitor: Visitor, event: Overview) -> Page:
    if event.winners and (deciding := event.deciding_matches):
        watched = deciding[0]
    else:
        watched = _to_watch(backend, reader, visitor, MatchFilter(tournament=event.summary.name))
    context = {"event": event, "slides": _slides(event), "watched": watched}
    context |= {"progress": progress_of(backend, visitor, event.summary), "rows_shown": ROWS_SHOWN}
    return Page("room", "tournaments/room.html", context)


def _to_watch(backend: Backend, reader: Reader, visitor: Visitor, wanted: MatchFilter) -> str:
    """A match under way, or else the last one. Quick bots are seldom caught in play."""
    try:
        tables = open_tables(backend, visitor)
    except Refusal:
        tables = []
    live = [
        table.match_id
        for table in tables
        if wanted.pool in ("", table.pool) and wanted.tournament in ("", table.tournament)
    ]
    last, _ = matches.page(reader, Pager(_MATCHES_CONSIDERED), wanted.select(reader))
    return next(iter(live + [match.id for match in last if not match.void_reason]), "")


def _slides(event: Overview) -> list[Slide]:
    stage = event.stage_now
    groups = stage.groups if stage else (event.whole,)
    slides = []
    for group in groups:
        for side in (Side.WINNERS, Side.LOSERS):
            if rounds := _rounds_of_note(group.bracket, side):
                title = ", ".join(filter(None, (stage.name if stage else "", group.name)))
                slides.append(Slide(title or "Bracket", rounds))
    if not slides:
        title = stage.name if stage else "Standings" if event.summary.started_at else "Entrants"
        return [Slide(title, groups=groups[n : n + 2]) for n in range(0, len(groups), 2)]
    if len(slides) == 1 and sum(len(round.tables) for round in slides[0].rounds) == 1:
        return [replace(slides[0], groups=[event.whole], figure="score")]  # there is room for both
    return [*slides, Slide("Standings", groups=[event.whole], figure="score")]


def _rounds_of_note(bracket: Sequence[BracketRound], side: Side) -> list[BracketRound]:
    """As many as a screen can hold, around the round in play. A final follows the winners' side."""
    on_side = [r for r in bracket if (r.side is Side.LOSERS) == (side is Side.LOSERS)]
    rounds = [r for r in on_side if len(r.tables) <= TABLES_A_COLUMN]
    in_play = (n for n, r in enumerate(rounds) if not all(table.settled for table in r.tables))
    start = max(0, min(next(in_play, len(rounds)) - 1, len(rounds) - COLUMNS_SHOWN))
    return rounds[start : start + COLUMNS_SHOWN]
