"""Monte Carlo tree search, with which `search` plays an open game of any size, with dice or none.

Each seat picks what has paid it best, or has been tried least (UCT), and a playout is random. An
end that no roll stands before is certain, and certainty is passed up the tree.
"""

from collections.abc import Callable, Iterator
from math import log, sqrt
from random import Random
from typing import NamedTuple

from arena.sdk import Moved, RulesState, Setup

EXPLORATION = 0.7
LONGEST_PLAYOUT = 600  # moves; some deals go round in circles
COPY = 20  # the effort of a copy, where a move costs 1 for each choice that it had

Spend = Callable[[int], bool]
"""Is told of some effort, and says whether any is left."""


class End(NamedTuple):
    points: tuple[float, ...]
    winner: int | None
    """A seat that could not have done better."""


class Branch:
    """A move, and what it has paid the seat that makes it."""

    def __init__(self, move: str) -> None:
        self.move, self.tries, self.total = move, 0, 0.0
        self.sure: End | None = None
        self.after: dict[object, list[Branch]] = {}  # the next moves, by what the dice gave


class Tree:
    def __init__(self, setup: Setup, rng: Random, spend: Spend) -> None:
        self.setup, self.rng, self.spend = setup, rng, spend
        self.spread = 1e-9  # the widest gap in points so far, which sets the scale

    def best(self, seat: int, samples: Iterator[RulesState]) -> str:
        state = next(samples)
        if move := winning_move(self.setup, state, self.spend):
            return move
        root = self.branches(state)
        while not settled(root, seat) and self.spend(COPY):
            self.grow(root, next(samples))
        if end := settled(root, seat):
            root = [b for b in root if b.sure and b.sure.points[seat] == end.points[seat]]
        return max(root, key=lambda branch: merit(branch, seat)).move

    def branches(self, state: RulesState) -> list[Branch]:
        return [Branch(move) for move in self.rng.sample(state.legal, len(state.legal))]

    def grow(self, branches: list[Branch], state: RulesState) -> None:
        """Walk down to a move that is new or certain, play on to the end, and count the result."""
        path: list[tuple[list[Branch], Branch, int, bool]] = []
        while (seat := state.to_move) is not None:
            branch = self.choose(branches, seat)
            self.spend(len(branches))
            state.apply(seat, branch.move)
            path.append((branches, branch, seat, is_certain(seen := state.log[-1])))
            if branch.sure or not branch.tries or state.places:
                break
            if seen not in branch.after:
                branch.after[seen] = self.branches(state)
            branches = branch.after[seen]
        sure = branch.sure or (end_of(self.setup, state) if state.places else None)
        if not (points := sure.points if sure else self.play_out(state)):
            return
        self.spread = max(self.spread, max(points) - min(points))
        for branches, branch, seat, certain in reversed(path):
            branch.tries, branch.total = branch.tries + 1, branch.total + points[seat]
            if sure and certain:
                branch.sure = sure
            sure = branch.sure and settled(branches, seat)

    def choose(self, branches: list[Branch], seat: int) -> Branch:
        if not branches[-1].tries:
            return next(branch for branch in branches if not branch.tries)
        doubt = EXPLORATION * self.spread * sqrt(log(sum([b.tries for b in branches])))
        hopes = [
            b.sure.points[seat] if b.sure else b.total / b.tries + doubt / sqrt(b.tries)
            for b in branches
        ]
        return branches[hopes.index(max(hopes))]

    def play_out(self, state: RulesState) -> tuple[float, ...]:
        """Each seat's points; or none, if the effort runs out first."""
        moves = 0

        def goes_on(choices: int) -> bool:
            nonlocal moves
            moves += 1
            return moves < LONGEST_PLAYOUT and self.spend(choices)

        state.skip_ahead(self.rng.random, goes_on)
        if state.places:
            return state.final_points()
        return level(self.setup) if moves == LONGEST_PLAYOUT else ()


def settled(branches: list[Branch], seat: int) -> End | None:
    """How a position ends, once one move surely wins or all are certain."""
    ends = [branch.sure for branch in branches if branch.sure]
    if len(ends) < len(branches):
        ends = [end for end in ends if end.winner == seat]
    return max(ends, key=lambda end: end.points[seat], default=None)


def merit(branch: Branch, seat: int) -> tuple[float, ...]:
    """A sure loss comes last. Among losses, the most tried is the hardest to see."""
    is_lost = branch.sure and branch.sure.winner not in (None, seat)
    return not is_lost, branch.tries, branch.total


def winning_move(setup: Setup, state: RulesState, spend: Spend = lambda effort: True) -> str | None:
    """One that wins at once, whatever the dice."""
    for move in state.legal:
        if not spend(COPY + len(state.legal)):
            break
        after = state.copy()
        after.play(move)
        is_over = after.places and is_certain(after.log[-1])
        if is_over and end_of(setup, after).winner == state.to_move:
            return move
    return None


def is_certain(last: object) -> bool:
    """Whether the last event of a move is the move itself, and so no roll."""
    return type(last) is Moved


def end_of(setup: Setup, state: RulesState) -> End:
    points, places = state.final_points(), state.places or ()
    is_most = not state.given_points or 0 < setup.game.widest_gap(setup) <= max(points) - min(
        points
    )
    return End(points, places.index(1) if is_most and places.count(1) == 1 else None)


def level(setup: Setup) -> tuple[float, ...]:
    """The points for a tie."""
    return (0.0 if setup.game.widest_gap(setup) else (setup.players - 1) / 2,) * setup.players
