"""What part dice play in an open game, found by playing it at random. The deals are fixed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from random import Random

from engine.rules import MOST_SIDES
from engine.rules_state import RulesState

_DEALS, _MOVES, _CHANGES = 9, 300, 60
_OPENINGS = 300
"""An opening is just long enough to give so many starts."""
_SHARE = 5
"""Nor is it longer than one part in so many of a deal, so that it decides little."""

Start = Callable[[str, Sequence[int]], RulesState]
"""From a seed, and the first rolls."""


@dataclass(frozen=True)
class Luck:
    in_play: bool = True
    """Whether dice matter after the start."""
    shown: bool = False
    """Whether each roll shows at once. Otherwise, as with a shuffled bag, it is a roll to come."""
    opening: int = 0
    """The usual length, in moves."""
    length: int = 1
    """That of a random deal, in a game whose rolls are shown."""
    size: int = 0
    """The legal moves of all its turns together."""


@dataclass(frozen=True)
class _Step:
    move: str
    rolls: list[int]
    choices: int
    seen: object


def survey(start: Start) -> Luck:
    rng = Random(0)
    deals = [_played(start, rng) for _ in range(_DEALS)]
    rolled = [(deal, at) for deal in deals for at, step in enumerate(deal) if step.rolls]
    picked = [rng.choice(rolled) for _ in range(_CHANGES)] if rolled else []
    # The start is tried as often as the rest together, since that is where a bag is shuffled.
    starts = [(deal, 0) for deal, _ in picked if deal[0].rolls]
    if not all(deals) or any(_hides(start, deal, at, rng) for deal, at in picked + starts):
        return Luck()
    return _measured(deals, in_play=any(at for _, at in rolled))


def declared(start: Start, in_play: bool) -> Luck:
    """For a game that says whether dice matter in its play, and that shows every roll."""
    return _measured([_played(start, Random(deal)) for deal in range(3)], in_play)


def _measured(deals: list[list[_Step]], in_play: bool) -> Luck:
    from statistics import median_low  # deferred: every sandboxed match imports the engine

    opening = 0 if in_play else median_low(map(_opening_length, deals))
    size = median_low(sum(step.choices for step in deal) for deal in deals)
    return Luck(in_play, True, opening, median_low(map(len, deals)), size)


def _played(start: Start, rng: Random, like: Sequence[_Step] = ()) -> list[_Step]:
    """A random deal or, as far as it can, one with the moves and rolls of another."""
    steps: list[_Step] = []
    with suppress(Exception, SystemExit):  # a fault is for a match or `arena check` to report
        state, move = start(rng.randbytes(32).hex(), like[0].rolls if like else ()), ""
        while True:
            seen = state.dice.made and (state.to_move, state.legal, state.places, state.table())
            steps.append(_Step(move, state.dice.rolled, len(state.legal), seen))
            if state.places or len(steps) == (len(like) or _MOVES):
                break
            move = like[len(steps)].move if like else rng.choice(state.legal)
            state.dice.given = like[len(steps)].rolls[:] if like else []
            state.play(move)
    return steps


def _hides(start: Start, deal: list[_Step], at: int, rng: Random) -> bool:
    """Whether another result of one roll looks the same then, but makes a difference later."""
    rolls = deal[at].rolls[:]
    rolls[rng.randrange(len(rolls))] = rng.randrange(MOST_SIDES)
    other = _played(start, rng, [*deal[:at], replace(deal[at], rolls=rolls), *deal[at + 1 :]])
    theirs, ours = ([step.seen for step in each[at:]] for each in (other, deal))
    return theirs[:1] == ours[:1] and theirs != ours


def _opening_length(deal: list[_Step]) -> int:
    starts = accumulate((step.choices for step in deal), mul)
    enough = next((moves for moves, count in enumerate(starts, 1) if count >= _OPENINGS), _MOVES)
    return min(enough, max(1, len(deal) // _SHARE))
