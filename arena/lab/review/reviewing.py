"""A bot's costliest moves in some matches, and its habits by kind of turn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from math import ceil, inf
from time import process_time

from arena.lab.entries import BotLike, entries
from arena.lab.rerunning import find_entrant
from arena.lab.review.playouts import Judgement, judge
from arena.lab.review.positions import Position, positions
from arena.lab.simulation import Score
from arena.lab.workers.mapping import ordered_map
from arena.referee.results import MatchRecord
from engine import InputError
from engine.text import quote

SAMPLES = 400
MIN_SAMPLES = 50
MAX_SAMPLES = 100_000
MAX_TURNS = 100_000


@dataclass(frozen=True)
class Mistake(Judgement):
    """A move that surely cost points."""

    position: Position

    def __str__(self) -> str:
        cost = f"{self.cost:.2f} points ({self.cost_low:.2f} to {self.cost_high:.2f})"
        return f"{self.better} is better than {self.position.played} by {cost}."


@dataclass(frozen=True)
class Habit:
    """How a bot does on one kind of turn."""

    kind: str
    turns: int
    mistakes: int
    cost: float
    """Points lost a deal, with those of moves that were too close to be called mistakes."""
    error: float | None
    """Half the width of that mean's 95% interval. One deal gives none."""
    remedy: str | None
    """That of the mistakes that cost most in all."""


@dataclass(frozen=True)
class Review:
    """`mistakes` and `habits` come costliest first."""

    bot: str
    deals: int
    turns: int
    """That were judged: those with a choice, and each choice once in a deal."""
    mistakes: tuple[Mistake, ...]
    habits: tuple[Habit, ...]


def review(
    matches: MatchRecord | Sequence[MatchRecord],
    entrant: str,
    *,
    samples: int = SAMPLES,
    seed: int | str = 0,
    playouts: BotLike | None = None,
    most_turns: int = MAX_TURNS,
    seconds: float = inf,
    jobs: int | None = 1,
    on_progress: Callable[[int, int], object] = lambda done, turns: None,
) -> Review:
    """Judge each choice of `entrant`, a name in the matches, by `samples` guesses at the cards.

    `playouts` is a bot that plays on in the entrant's seat, in place of the cheapest card.
    Of more than `most_turns` choices, it judges an even spread. In a game without cards it stops
    once this process has worked for `seconds`, so it starts with the last moves, which tell most.
    With `jobs=1` it runs in this process, and with None on every core. The result is the same.
    """
    played = [matches] if isinstance(matches, MatchRecord) else matches
    if not MIN_SAMPLES <= samples <= MAX_SAMPLES:
        raise InputError(f"samples: {quote(samples)} is not from {MIN_SAMPLES} to {MAX_SAMPLES:,}")
    if not (deals := sum(len(match.deals) for match in played)):
        raise InputError("there is nothing to review: no deal was played")
    if len({match.terms.setup.game.name for match in played}) > 1:
        raise InputError("these matches are of several games; review one game at a time")
    turns: list[Position] = []
    for match in played:
        me = find_entrant(match, entrant)
        turns += positions(match, me)
        if len(turns) > MAX_TURNS:
            raise InputError(f"a review takes {MAX_TURNS:,} turns at most; give it fewer matches")
    turns = turns[:: ceil(len(turns) / most_turns) or 1]
    deadline = inf
    if match.terms.setup.game.edition:
        turns.sort(key=lambda turn: turn.moves_left)
        deadline = process_time() + seconds
    bot = entries([playouts])[0] if playouts else None
    task, judged = partial(judge, samples=samples, seed=str(seed), bot=bot), []
    spread = ordered_map(task, turns, jobs, cargo=[bot] if bot else [])
    verdicts = (task(turn) for turn in turns) if jobs == 1 else spread
    with closing(verdicts):
        for turn, verdict in zip(turns, verdicts, strict=True):
            judged.append((turn, verdict))
            on_progress(len(judged), len(turns))
            if process_time() > deadline:
                break
    mistakes = [
        Mistake(**vars(found), position=turn)
        for turn, found in judged
        if found and found.cost_low > 0
    ]
    mistakes.sort(key=lambda mistake: -mistake.cost)
    habits = _habits(judged, mistakes, deals)
    return Review(match.entrants[me].bot, deals, len(judged), tuple(mistakes), habits)


def _habits(
    judged: Sequence[tuple[Position, Judgement | None]], mistakes: Sequence[Mistake], deals: int
) -> tuple[Habit, ...]:
    habits = []
    for kind, turns in Counter(turn.kind for turn, _ in judged).items():
        by_deal, remedies = defaultdict[object, float](float), defaultdict[str, float](float)
        for turn, found in judged:
            if found and turn.kind == kind:
                by_deal[turn.match, turn.deal] += found.cost
        own = [mistake for mistake in mistakes if mistake.position.kind == kind]
        for mistake in own:
            remedies[mistake.remedy] += mistake.cost
        lost = Score(deals, sum(by_deal.values()), sum(cost**2 for cost in by_deal.values()))
        remedy = max(remedies, key=remedies.__getitem__, default=None)
        habits.append(Habit(kind, turns, len(own), max(0.0, lost.mean), lost.error, remedy))
    return tuple(sorted(habits, key=lambda habit: -habit.cost))
