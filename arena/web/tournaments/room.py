"""The full-screen view for a room. It follows a tournament, or else the ladder, by itself."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fastapi import APIRouter, Response

from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import TournamentState
from arena.competition.formats.views import BracketRound, Placings, StageState
from arena.protocol.errors import Refusal
from arena.queries import matches
from arena.queries.lookups import busiest_pool
from arena.queries.paging import Pager
from arena.queries.reader import PUBLIC, Reader
from arena.queries.tournaments import newest
from arena.storage.matches.match_lists import Selection
from arena.storage.tournaments import TournamentSummary
from arena.v1.site_pb2 import OpenTable
from arena.web.http.visitors import Visitor
from arena.web.live.watching import open_tables
from arena.web.site import Page
from arena.web.tournaments.overview import Overview
from arena.web.tournaments.routes import TheTournament, overview_of, progress_of
from arena.web.visits import TheVisit, Visit

ROWS_SHOWN = 12
"""On one slide, in all its groups together."""
TABLES_A_COLUMN, COLUMNS_SHOWN = 4, 3
WINNER_SHOWN_FOR = 3600.0
"""Seconds after a tournament's end. Then `/room` goes back to the ladder."""
_TOURNAMENTS_CONSIDERED, _MATCHES_CONSIDERED = 20, 10

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Slide:
    """A bracket's rounds, or the standings of some groups."""

    title: str
    format: Format
    rounds: Sequence[BracketRound] = ()
    groups: Sequence[Placings] = ()
    over: bool = False


@router.get("/room")
def any_event(visit: TheVisit) -> Response:
    # A projector is often signed in as the organiser, and must not pick a private event.
    public = replace(visit, visitor=Visitor(**vars(PUBLIC)))
    if summary := _of_the_moment(reader := public.reader):
        return visit.show(_event_page(visit, overview_of(public, summary)))
    board = public.board(pool := busiest_pool(reader).name)
    last, _ = matches.page(reader, Pager(_MATCHES_CONSIDERED), Selection(pool=pool))
    watched = [(t.match_id, "A match under way") for t in _open_tables(public) if t.pool == pool]
    watched += [(match.id, "Replay of the last match") for match in last if not match.void_reason]
    context = {"event": None, "board": board, "watched": watched, "rows_shown": ROWS_SHOWN}
    return visit.show(Page("room", "tournaments/room.html", context))


@router.get("/tournaments/{tournament}/room")
def one_event(visit: TheVisit, event: TheTournament) -> Response:
    return visit.show(_event_page(visit, event))


def _of_the_moment(reader: Reader) -> TournamentSummary | None:
    """The newest that is under way, or else one that has just been won."""
    found, _ = newest(reader, Pager(_TOURNAMENTS_CONSIDERED))
    under_way = [s for s in found if s.started_at and not s.state.ended]
    under_way.sort(key=lambda summary: summary.state is not TournamentState.RUNNING)
    since = time.time() - WINNER_SHOWN_FOR
    won = [s for s in found if s.state is TournamentState.FINISHED and (s.ended_at or 0) > since]
    won.sort(key=lambda summary: -(summary.ended_at or 0))
    return next(iter(under_way + won), None)


def _event_page(visit: Visit, event: Overview) -> Page:
    """It shows a match under way, or else the last one. Quick bots are seldom caught in play."""
    due = [table for table in event.tables.values() if table.due]
    titles = {frozenset(s.bot for s in table.seats): table for table in reversed(due)}
    watched: list[tuple[str | None, str]] = []
    for live in _open_tables(visit):
        if live.tournament == event.summary.name:
            table = titles.get(frozenset(event.stored.members.keys() & live.entrants))
            watched.append((live.match_id, event.table_title(table) if table else "A new match"))
    for table in (event.deciding or event.played)[:1]:
        watched.append((table.match_id, f"Replay of {event.table_title(table)}"))
    context = {"event": event, "slides": [*_slides(event)], "watched": watched}
    context |= {"progress": progress_of(visit, event.summary), "rows_shown": ROWS_SHOWN}
    return Page("room", "tournaments/room.html", context)


def _open_tables(visit: Visit) -> Sequence[OpenTable]:
    try:
        return open_tables(visit)
    except Refusal:
        return []


def _slides(event: Overview) -> Iterator[Slide]:
    """The latest stage comes first, and the standings of the whole event last."""
    summary = event.summary
    yield from _bracket_slides(event, summary.format)
    for stage in reversed(event.stages):
        over = stage.state is StageState.FINISHED or summary.state.ended
        if stage.format.has_bracket:
            for group in stage.groups:
                yield from _bracket_slides(group, stage.format, stage.name, group.name)
        else:
            for n in range(0, len(stage.groups), 2):
                yield Slide(stage.name, stage.format, groups=stage.groups[n : n + 2], over=over)
    if event.has_one_order:
        title = "Overall standings" if event.stages else "Standings"
        title = title if summary.started_at else "Entrants"
        yield Slide(title, summary.format, groups=[event], over=summary.state.ended)


def _bracket_slides(part: Placings, format: Format, *names: str) -> Iterator[Slide]:
    """Of each side, as many rounds as a screen can hold, around the one in play."""
    for side, every in Overview.sides(part).items():
        rounds = [r for r in every if len(r.tables) <= TABLES_A_COLUMN]
        in_play = (n for n, r in enumerate(rounds) if not all(table.settled for table in r.tables))
        start = max(0, min(next(in_play, len(rounds)) - 1, len(rounds) - COLUMNS_SHOWN))
        if any(table.bots for round in rounds for table in round.tables):
            title = ", ".join(dict.fromkeys(filter(None, (*names, side)))) or "Bracket"
            yield Slide(title, format, rounds[start : start + COLUMNS_SHOWN])
