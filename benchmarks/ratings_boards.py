"""Real deals of Connect Four, a game with no luck, among bots of known strength.

A bot wins if it can, blocks, gives no win away, and prefers the middle; but a share of its moves
are random. Each two bots play a stock of openings, once from each seat, and matches draw on those.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.ratings_deals import DEALS, Dealer
from engine.rules_file import read_game

FILE = Path(__file__).parents[1] / "examples" / "games" / "connect_four.py"
OPENINGS = 400


def wins(rules: Any, seat: int, move: str, above: int = 0) -> bool:
    """Whether a disc of `seat` would make four, so many holes above that column's next."""
    column, board = int(move) - 1, rules.board
    if (row := len(board) - 1 - rules.heights[column] - above) < 0:
        return False
    was = board[row]
    board[row] = was[:column] + "XO"[seat] + was[column + 1 :]
    made, board[row] = rules.makes_four(row, column), was
    return bool(made)


def careful(rules: Any, seat: int) -> str:
    moves: list[str] = sorted(rules.legal, key=lambda move: abs(int(move) - 4))
    urgent = (move for side in (seat, 1 - seat) for move in moves if wins(rules, side, move))
    safe = (move for move in moves if not wins(rules, 1 - seat, move, above=1))
    return next(urgent, None) or next(safe, moves[0])


class BoardDealer(Dealer):
    seats = 2

    def __init__(self, game: str, seed: int, cache: Path | None = None) -> None:
        super().__init__(read_game(FILE).id, seed, cache)
        self.game = game

    def match(self, name: str, shares: Sequence[int]) -> list[float]:
        rng, pair = random.Random(f"{self.seed}:{name}:{shares}"), sorted(shares)
        drawn = [rng.randrange(OPENINGS) for _ in range(DEALS // 2)]
        played = [Dealer.match(self, str(opening), pair) for opening in drawn]
        totals = [sum(points) for points in zip(*played, strict=True)]
        return totals if pair == list(shares) else totals[::-1]

    def _play_match(self, shares: Sequence[int], rng: random.Random) -> list[float]:
        """One opening, from both seats."""
        setup, seed, totals = self._setup, rng.randbytes(32).hex(), [0.0, 0.0]
        opening = setup.game.opening(setup, seed)
        for first in 0, 1:
            state: Any = setup.start(seed)
            for move in opening:
                state.play(move)
            while (seat := state.to_move) is not None:
                slips = rng.random() * 1000 < shares[seat ^ first]
                state.apply(seat, rng.choice(state.legal) if slips else careful(state.rules, seat))
            for seat, points in enumerate(state.final_points()):
                totals[seat ^ first] += points
        return totals
