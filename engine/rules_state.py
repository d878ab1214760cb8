"""A deal of a game in one file. The author's object is kept inside, and its word is checked."""

from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from functools import lru_cache
from typing import Self

from engine.base import BaseState, View, make_view
from engine.errors import GameFault, IllegalMove, MoveError
from engine.observed import Moved, Observed, Rolled, to_json
from engine.options import Options
from engine.rules import Dice, Rules
from engine.scoring import places_by
from engine.text import listed, quote

MOST_MOVES = 10_000
"""A deal that lasts so long is a tie. If it were void, a bot that is behind could aim for that."""
MOST_LEGAL, MOVE_LENGTH, OBSERVATION_BYTES = 20_000, 200, 1 << 16
SHARED = 32
"""The digits of a seed that decide the start. Deals that repeat a start share only these."""
_CHOICES_LISTED = 30


class RulesState(BaseState):
    def __init__(
        self,
        rules: type[Rules],
        players: int,
        options: Options,
        seed: str,
        shows_rolls: bool = False,
        given: Sequence[int] = (),
    ) -> None:
        self.players, self.made, self._shows_rolls = players, 0, shows_rolls
        self.log, self.places = [], None
        self.dice = Dice(seed[:SHARED])
        self.dice.given = list(given)
        self.rules = rules(players, dict(options), self.dice)
        self.dice.seed = seed
        self._catch_up("__init__")
        self._check("__init__")

    def apply(self, seat: int, move: str) -> None:
        self.dice.rolled = []
        self.rules.apply(seat, move)
        self.made += 1
        if self.rules.open_information:
            self.log.append(Moved(seat, move))
        self._catch_up("apply")

    def play(self, move: str) -> None:
        super().play(move)
        self._check("apply")

    def skip_ahead(self, random: Callable[[], float], goes_on: Callable[[int], bool]) -> None:
        """For a playout. The log misses these moves."""
        self.rules.skip_ahead(random, goes_on)
        self._catch_up("apply")

    def table(self) -> Observed:
        return self.observed(None)

    def view(self, seat: int) -> View[Observed]:
        return make_view(seat, (), self.observed(seat))

    def copy(self) -> Self:
        twin = copy(self)
        twin.log, twin.dice = self.log[:], Dice(self.dice.seed, self.dice.made)
        twin.rules = deepcopy(self.rules, {id(self.dice): twin.dice})
        return twin

    def _why_not(self, move: str) -> MoveError:
        more = len(self.legal) - _CHOICES_LISTED
        choices = [*map(quote, self.legal[:_CHOICES_LISTED]), *[f"{more:,} more"] * (more > 0)]
        return IllegalMove(f"{quote(move)} is illegal; choose {listed(choices)}")

    def _catch_up(self, method: str) -> None:
        if self._shows_rolls and self.dice.rolled:
            self.log.append(Rolled(tuple(self.dice.rolled)))
        try:
            if outcome := self.rules._outcome:
                if len(outcome[0]) != self.players:
                    raise ValueError(f"`finish` needs {self.players} places, one for each seat")
                self.finish(places_by(outcome[0]), outcome[1])
            elif self.made == MOST_MOVES:
                points = [0.0] * self.players if self.rules.widest_gap else None
                self.finish((1,) * self.players, points)
            else:  # sorted, or moves that come from a set would differ from run to run
                self.to_move, self.legal = self.rules.to_move, sorted(self.rules.legal)
        except (AttributeError, TypeError, ValueError) as error:
            why = f"must set `to_move` and `legal`, or finish: {error}"
            raise self.fault(method, why) from None

    def _check(self, method: str) -> None:
        """Search leaves this out, since it calls `apply`."""
        if self.places:
            return
        if type(self.to_move) is not int or not 0 <= self.to_move < self.players:
            raise self.fault(method, f"left `to_move` as {quote(self.to_move)}, which is no seat")
        if not 1 <= len(set(self.legal)) == len(self.legal) <= MOST_LEGAL:
            why = f"must leave 1 to {MOST_LEGAL:,} different moves in `legal`, or finish"
            raise self.fault(method, f"{why}; it left {quote(self.legal)}")
        if not all(map(_is_move, self.legal)):
            bad = next(move for move in self.legal if not _is_move(move))
            why = f"a move is one line of 1 to {MOVE_LENGTH} characters, with no outer spaces"
            raise self.fault(method, f"put {quote(bad)} in `legal`, but {why}")

    def observed(self, seat: int | None) -> Observed:
        value = self.rules.observe(seat)
        try:
            text = to_json(value)
        except (TypeError, ValueError, RecursionError) as error:
            raise self.fault("observe", f"gave a value that is not JSON: {error}") from None
        if len(text) > OBSERVATION_BYTES:
            why = f"gave {len(text):,} bytes of JSON; the limit is {OBSERVATION_BYTES:,}"
            raise self.fault("observe", why)
        return Observed(text)

    def fault(self, method: str, what: str) -> GameFault:
        code = getattr(self.rules, method).__code__
        return GameFault(code.co_filename, code.co_firstlineno, f"`{method}` {what}")


@lru_cache(MOST_LEGAL)  # the same few moves come up at every turn
def _is_move(move: object) -> bool:
    is_line = type(move) is str and move.isprintable() and move == move.strip()
    return is_line and 1 <= len(str(move)) <= MOVE_LENGTH
