"""A turn in plain words, for a language model or a person."""

import json
import re
from collections.abc import Sequence
from typing import Any

from engine.base import Setup, View
from engine.cards import PACK, by_rank, show
from engine.events import Dealt, Event
from engine.game import Game
from engine.observed import Moved

RECENT_EVENTS = 12

_AS_A_MOVE = {show([card]): card for card in PACK}
_SHOWN_CARD = re.compile("|".join(_AS_A_MOVE))


def describe(
    setup: Setup, view: View[Any], history: Sequence[Event], legal: Sequence[str], refusal: str = ""
) -> str:
    """Seats go by number. An opponent chooses its own name, which could be an order to a model."""
    game, names = setup.game, [f"Seat {seat}" for seat in range(setup.players)]
    refused = [f"Your last answer was refused: {refusal}"] if refusal else []
    if not isinstance(game, Game):
        moves = [event.tell(names) for event in history if isinstance(event, Moved)]
        parts = [
            f"You are seat {view.seat} of {setup.players} in the game {game.title}.",
            game.manual,
            "\n".join(moves[-RECENT_EVENTS:]),
            f"You see: {json.dumps(view.table.observation, ensure_ascii=False)}",
            *refused,
            "\n".join(["Legal moves, one a line:", *legal]),
        ]
        return "\n\n".join(filter(None, parts))
    sizes = (f"seat {seat} has {size}" for seat, size in enumerate(view.table.hand_sizes))
    recent = [event for event in history if not isinstance(event, Dealt)][-RECENT_EVENTS:]
    sections = {
        "Rules": game.rules_now(setup, view),
        "Latest events, oldest first": [event.tell(names) for event in recent],
        "Position": [
            f"Your hand: {' '.join(by_rank(view.hand))}.",
            f"Cards in hand: {', '.join(sizes)}.",
            *game.position(view),
            f"Now {view.table.situation()}.",
        ],
    }
    parts = [
        f"You are seat {view.seat} of {setup.players} in the card game {game.title}. A card is"
        " written as its rank and its suit (C, D, H or S), so TD is the Ten of diamonds.",
        *("\n- ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines),
        *refused,
        f"Legal moves: {' '.join(legal)}",
    ]
    return _SHOWN_CARD.sub(lambda card: _AS_A_MOVE[card[0]], "\n\n".join(parts))
