"""A deal told in sentences that a player can follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.base import BaseState
from engine.events import Private
from engine.observed import Moved, Observed
from engine.records import Record, steps
from engine.text import listed, ordinal
from engine.tidy import tidy_lines


@dataclass(frozen=True)
class Story:
    """A deal with every hand shown: the opening, a line for each move, and how things stand."""

    opening: tuple[str, ...]
    moves: tuple[str, ...]
    ending: str
    seen: tuple[tuple[str, ...], ...]
    """In a game without cards: the lines of what each move's seat saw, and of the public end."""


def tell(record: Record, names: Sequence[str] | None = None) -> Story:
    """Tell a record, calling the seats by `names` if they are given."""
    game, state = record.setup.game, record.start()
    names = names or [f"Seat {seat}" for seat in range(record.setup.players)]
    table, told = state.table(), 0

    def news() -> list[str]:
        nonlocal table, told
        before, table = table, state.table()
        events = [e.own if isinstance(e, Private) else e for e in state.log[told:]]
        told = len(state.log)
        return [said for event in events if (said := game.narrate(event, before, table, names))]

    opening = (*news(), *game.introduce(table, names))
    moves, seen = [], [_seen(state)]
    for step in steps(state, record.moves):
        moves.append(" ".join(news()) or Moved(step.seat, step.move).tell(names))
        seen.append(_seen(state))
    return Story(opening, tuple(moves), _ending(state, names), tuple(seen))


def _seen(state: BaseState) -> tuple[str, ...]:
    table = state.table() if state.to_move is None else state.view(state.to_move).table
    return tuple(tidy_lines(table.observation)) if isinstance(table, Observed) else ()


def _ending(state: BaseState, names: Sequence[str]) -> str:
    if state.places is None:
        assert state.to_move is not None
        return (
            f"The record stops here. {names[state.to_move]} is on turn"
            f" and may choose {listed(state.legal)}."
        )
    by_place: dict[int, list[str]] = {}
    for name, place in zip(names, state.places, strict=True):
        by_place.setdefault(place, []).append(name)
    order = "; ".join(f"{ordinal(p)} {listed(by_place[p], 'and')}" for p in sorted(by_place))
    won = ", ".join(f"{n} {p:g}" for n, p in zip(names, state.given_points, strict=False))
    return f"The deal is over: {order}." + (won and f" Points: {won}.")
