"""A deal told in sentences that a player can follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.base import BaseState
from engine.events import Private
from engine.observed import Moved
from engine.records import Record, steps
from engine.text import listed, ordinal


@dataclass(frozen=True)
class Story:
    """A deal with every hand shown: the opening, a line for each move, and how things stand."""

    opening: tuple[str, ...]
    moves: tuple[str, ...]
    ending: str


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
    moves = tuple(
        " ".join(news()) or Moved(step.seat, step.move).tell(names)
        for step in steps(state, record.moves)
    )
    return Story(opening, moves, _ending(state, names))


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
