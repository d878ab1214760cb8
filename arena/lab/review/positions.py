"""The choices that one entrant made in a match, each with only what its seat had seen."""

from collections.abc import Iterator
from dataclasses import dataclass

from arena.referee.results import MatchRecord
from engine import Event, Setup, Table, View


@dataclass(frozen=True)
class Position:
    """A turn with a choice. It has no seed and no other hand, so its judge cannot use them."""

    match: str
    deal: int
    """From 0."""
    at_move: int
    """The moves made in the deal before it."""
    setup: Setup
    view: View[Table]
    history: tuple[Event, ...]
    legal: tuple[str, ...]
    played: str
    moves_left: int = 0
    """After it, in the deal as it was played."""

    @property
    def kind(self) -> str:
        """Such as `leading`."""
        if self.setup.game.edition:
            third = 3 * self.at_move // (self.at_move + self.moves_left + 1)
            return ("early", "midway", "late")[third] + " in the deal"
        return self.setup.game.turn_kind(self.view)


def positions(match: MatchRecord, entrant: int) -> Iterator[Position]:
    """Its turns with several legal moves, until it forfeits.

    A deal can go round in circles. The same choice counts once, or one mistake would fill the list.
    """
    setup = match.terms.setup
    for number, deal in enumerate(match.deals):
        seat, state = deal.seats.index(entrant), match.record(deal).start()
        end = next((f.at_move for f in deal.forfeits if f.seat == seat), len(deal.moves))
        seen, latest = set(), ""
        opened = len(setup.game.opening(setup, deal.seed))
        for at_move, move in enumerate(deal.moves[:end]):
            if at_move >= opened and state.to_move == seat and len(state.legal) > 1:
                view, legal = state.view(seat), tuple(state.legal)
                table = view.table
                faced = (table.hand_sizes, table.situation()) if isinstance(table, Table) else table
                choice = view.hand, faced, latest, legal, move
                if choice not in seen:
                    seen.add(choice)
                    history = tuple(state.events(seat))
                    left = len(deal.moves) - at_move - 1
                    yield Position(
                        match.id, number, at_move, setup, view, history, legal, move, left
                    )
            state.play(latest := move)
