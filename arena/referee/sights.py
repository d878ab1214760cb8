"""A deal move by move, as a person at the table or a watcher may see it. It holds no seed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from arena.referee.deal import Deal
from arena.referee.results import DealRecord, Forfeit, Incident
from engine import Event, Setup, Table
from engine.cards import Card

SIGHTS_AT_ONCE = 40
_SIGHTS_BEHIND = 8
"""Someone who joins a deal in the middle is shown this many of its last moves."""


@dataclass(frozen=True)
class Sight:
    """What one viewer sees after `made` moves, and the events of the last move."""

    made: int
    table: Table
    hands: Mapping[int, Sequence[Card]]
    """By seat; only those that the viewer sees."""
    events: Sequence[Event]
    to_move: int | None
    legal: Sequence[str]
    """Empty unless the viewer sees the hand on turn."""


@dataclass(frozen=True)
class DealSights:
    """A stretch of one deal, for the seat `viewer`, or for a watcher if that is None."""

    viewer: int | None
    seats: tuple[int, ...]
    moves: int
    """Made so far in the whole deal."""
    first: int
    sights: Sequence[Sight]
    """From `first` on. The one before it leads, since a move is told from the table before it."""
    times_ms: Sequence[int]
    """Of the move that led to each sight."""
    places: tuple[int, ...]
    forfeits: tuple[Forfeit, ...]
    incidents: tuple[Incident, ...]
    """Only the viewer's own have a detail, since a refusal lists the legal moves."""


def deal_sights(
    setup: Setup, record: DealRecord, entrant: int | None, first: int | None
) -> DealSights:
    """For an entrant or a watcher, from move `first`, or else from a few moves back."""
    viewer = None if entrant is None else record.seats.index(entrant)
    moves = len(record.moves)
    first = max(0, moves - _SIGHTS_BEHIND) if first is None else first
    start = max(0, first - 1)
    wanted = first - start + SIGHTS_AT_ONCE if first <= moves else 0
    sights = list(islice(_played_again(setup, record, viewer, start), wanted))
    times = [0, *record.times_ms][start : start + len(sights)] if sights else []
    incidents = tuple(i if i.seat == viewer else replace(i, detail="") for i in record.incidents)
    return DealSights(
        viewer, record.seats, moves, first, sights, times, record.places, record.forfeits, incidents
    )


def _played_again(
    setup: Setup, record: DealRecord, viewer: int | None, start: int
) -> Iterator[Sight]:
    deal = Deal(setup, 0, record.seed)
    for move in record.moves[:start]:
        deal.play(move)
    yield replace(_sight(deal, viewer), events=())
    for move in record.moves[start:]:
        deal.play(move)
        yield _sight(deal, viewer)


def _sight(deal: Deal, viewer: int | None) -> Sight:
    made, to_move = len(deal.moves), deal.state.to_move
    if viewer is None:
        table, events = deal.show_public()
        return Sight(made, table, {}, events, to_move, ())
    view, events, _ = deal.show(viewer)
    legal = deal.state.legal if to_move == viewer else ()
    return Sight(made, view.table, {viewer: view.hand}, events, to_move, legal)
