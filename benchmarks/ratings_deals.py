"""Real deals among bots of known strength: `low`, with a share of its moves made at random."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arena.referee.seating import balanced_deals, seating
from engine import BaseState, Setup, find_game, is_card, points

SEATS = 4
DEALS = balanced_deals(SEATS)


def play(setup: Setup, shares: Sequence[int], rng: random.Random) -> BaseState:
    """One finished deal, given each seat's random moves in a thousand."""
    state = setup.start(f"{rng.getrandbits(256):064x}")
    pack = setup.game.pack(setup.options)
    # Much faster than a view a move. In both built-in games a card's cost is fixed for the deal.
    views = [state.view(seat) for seat in range(setup.players)]
    costs = [{card: setup.game.cost(card, view) for card in pack} for view in views]
    while (seat := state.to_move) is not None:
        legal = state.legal
        if len(legal) == 1:
            move = legal[0]
        elif rng.random() * 1000 < shares[seat]:
            move = rng.choice(legal)
        else:
            move = min(filter(is_card, legal), key=costs[seat].__getitem__, default=legal[0])
        state.apply(seat, move)
    return state


class Dealer:
    """Plays matches. Each depends only on its arguments, so a cache changes no result."""

    seats = SEATS

    def __init__(self, game: str, seed: int, cache: Path | None = None) -> None:
        self.game, self.seed = game, seed
        self._setup = find_game(game).setup(self.seats)
        self._file = cache / f"{game}-{seed}.jsonl" if cache else None
        self._totals: dict[str, list[float]] = {}
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch()
            for line in self._file.read_text().splitlines():
                with suppress(json.JSONDecodeError):  # cut short when a run was stopped
                    self._totals.update(json.loads(line))

    def match(self, name: str, shares: Sequence[int]) -> list[float]:
        """Each bot's points. Matches of different names share no deal."""
        key = f"{name}:{','.join(map(str, shares))}"
        if key not in self._totals:
            rng = random.Random(f"{self.game}:{self.seed}:{key}")
            self._totals[key] = self._play_match(shares, rng)
            if self._file:
                with self._file.open("a") as file:
                    print(json.dumps({key: self._totals[key]}), file=file)
        return self._totals[key]

    def _play_match(self, shares: Sequence[int], rng: random.Random) -> list[float]:
        totals = [0.0] * SEATS
        for deal in range(DEALS):
            bots = seating(SEATS, deal)
            places = play(self._setup, [shares[bot] for bot in bots], rng).places
            assert places is not None
            for bot, scored in zip(bots, points(places), strict=True):
                totals[bot] += scored
        return totals
