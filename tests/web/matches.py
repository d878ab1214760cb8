"""Real matches for the site's tests, played through the referee with no network."""

import json
import random
from collections import deque
from dataclasses import replace
from pathlib import Path

from arena.records.match_json import to_json
from arena.referee.entrant_state import Contestant
from arena.referee.match import Match
from arena.referee.messages import Failure, Move, Offer, Ready, Turn
from arena.referee.terms import Terms
from engine import find_game

NAMES = ("careful", "daring", "counter", "lucky", "patient")
THINKING_TIME = 0.125

_VECTORS = Path(__file__).parents[1] / "engine" / "vectors.jsonl"
WORKED_EXAMPLE = json.loads(_VECTORS.read_text(encoding="utf-8").splitlines()[0])
"""Handmaiden for three: 6H, 6D (a Force), AS, 6S (a new Force), take."""


def played(game, names=NAMES[:4], deals=2, options=None, clumsy=None, void_after=None):
    """A match's JSON. Each bot sheds a random card when it can.

    In the first deal, entrant `clumsy` makes one illegal move and then crashes.
    """
    terms = Terms.of(find_game(game).setup(len(names), options), deals)
    match = Match("m1", terms, [Contestant(name) for name in names], "5e" * 32, rated=True)
    rng, now = random.Random(1), 0.0
    post = deque(match.open(now))
    while not match.result:
        if len(match.deals) == void_after:
            match.abort("the arena was stopped")
            break
        entrant, message = post.popleft()
        if isinstance(message, Offer):
            post += match.hear(entrant, Ready("m1", f"{entrant:064x}"), now)
        elif isinstance(message, Turn):
            now += THINKING_TIME
            post += match.hear(entrant, _answer(message, rng, entrant == clumsy), now)
    return to_json(replace(match.result, pool=game, finished_at=1_900_000_000))


def _answer(turn, rng, clumsy):
    if clumsy and turn.deal == 0:
        if turn.refusal:
            return Failure("m1", turn.turn_id, "<i>oops</i>")
        return Move("m1", turn.turn_id, "pay:7")
    cards = [move for move in turn.legal if move in turn.view.hand]
    return Move("m1", turn.turn_id, rng.choice(cards or turn.legal))
