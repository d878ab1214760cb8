"""A deal move by move, as one viewer may see it. It holds no seed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from arena.referee.results import DealRecord, Forfeit, Incident
from engine import Event, GameFault, Record
from engine.cards import Card
from engine.events import Private
from engine.rules_game import OPENING

SIGHTS_AT_ONCE = 40
_SIGHTS_BEHIND = 8
"""Someone who joins a deal in the middle is shown this many of its last moves."""


@dataclass(frozen=True)
class Unseen:
    """For an observation that raised. The error's own words could give a secret away."""

    line: int


@dataclass(frozen=True)
class Sight:
    """What one viewer sees after `made` moves, and the events of the last move."""

    made: int
    table: Any
    hands: Mapping[int, Sequence[Card]]
    """By seat; only those that the viewer sees."""
    events: Sequence[Event]
    to_move: int | None
    legal: Sequence[str]
    """Empty unless the viewer sees the hand on turn."""
    move: str = ""
    """The last move, if the viewer sees the hand that made it."""
    is_opening: bool = False
    """Whether the referee made the last move."""
    tables: Mapping[int, Any] = field(default_factory=dict)
    """Each seat's own observation, for a viewer who sees all."""


@dataclass(frozen=True)
class DealSights:
    """A stretch of one deal. `viewer` is the viewer's seat, if it has one."""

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
    """Only those of the seats shown have a detail, since a refusal lists the legal moves."""


def deal_sights(
    record: Record,
    deal: DealRecord,
    shown: Sequence[int],
    first: int | None,
    at_once: int = SIGHTS_AT_ONCE,
) -> DealSights:
    """From move `first`, or else from a few moves back.

    `shown` has the entrants whose hands the viewer sees: none for a watcher, one, or all.
    """
    seats = [deal.seats.index(entrant) for entrant in shown]
    viewer, moves = seats[0] if len(seats) == 1 else None, len(record.moves)
    first = max(0, moves - _SIGHTS_BEHIND) if first is None else first
    start = max(0, first - 1)
    wanted = first - start + at_once if first <= moves else 0
    sights = list(islice(_played_again(record, seats, start), wanted))
    times = [0, *deal.times_ms][start : start + len(sights)]
    incidents = tuple(i if i.seat in seats else replace(i, detail="") for i in deal.incidents)
    return DealSights(
        viewer, deal.seats, moves, first, sights, times, deal.places, deal.forfeits, incidents
    )


def _opening_length(record: Record, start: int) -> int:
    """How many of the first moves are the referee's; or 0, if all of those are before `start`."""
    setup, moves = record.setup, tuple[str, ...]()
    if start < int(setup.options.get(OPENING.name, 0)):
        with suppress(Exception, SystemExit):  # then no referee has played this record
            moves = tuple(setup.game.opening(setup, record.seed))
    return len(moves) if moves == tuple(record.moves[: len(moves)]) else 0


def _played_again(record: Record, seats: Sequence[int], start: int) -> Iterator[Sight]:
    state, game = record.start(), record.setup.game
    opening = _opening_length(record, start) if game.edition else 0

    def table(seat: int | None) -> Any:
        try:
            return state.table() if seat is None else state.view(seat).table
        except (Exception, SystemExit) as error:
            if not game.edition:
                raise
            return Unseen(GameFault.of(error, game.file).args[1] or 0)

    def sight(made: int, since: int, move: str) -> Sight:
        if len(seats) > 1:
            events = [e.own if isinstance(e, Private) else e for e in state.log[since:]]
        else:
            events = state.events(seats[0] if seats else None, since)
        seen = table(seats[0] if len(seats) == 1 else None)
        legal = state.legal if state.to_move in seats else ()
        if not game.edition:
            hands = {seat: state.view(seat).hand for seat in seats}
            return Sight(made, seen, hands, events, state.to_move, legal, move)
        legal = legal if made == len(record.moves) else ()  # there may be thousands
        tables = {seat: table(seat) for seat in seats if len(seats) > 1}
        return Sight(
            made, seen, {}, events, state.to_move, legal, move, 0 < made <= opening, tables
        )

    for move in record.moves[:start]:
        state.play(move)
    yield sight(start, len(state.log), "")
    for made, move in enumerate(record.moves[start:], start + 1):
        since, is_seen = len(state.log), state.to_move in seats
        state.play(move)
        yield sight(made, since, move if is_seen else "")
