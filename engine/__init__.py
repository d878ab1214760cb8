"""The card games: cards, the game interface, one module a game, records and replay.

Imports only the standard library, and does no I/O.
"""

from engine.cards import PACK, RANKS, SUITS, Card, card_name, is_card, is_red, rank, shuffle, suit
from engine.errors import IllegalMove, InputError, MalformedMove, MoveError
from engine.events import (
    Collected,
    Dealt,
    Drew,
    Event,
    Killed,
    Paid,
    Passed,
    Played,
    Private,
    Reshuffled,
    Revealed,
    Took,
    TrickWon,
    WentOut,
)
from engine.game import Game, Setup, State, Table, View
from engine.options import Choice, Options, Whole
from engine.records import Record, Step, replay
from engine.registry import find_game, game_names
from engine.sampling import CardCount
from engine.scoring import places_by, points
from engine.story import Story, tell

__all__ = [
    "PACK",
    "RANKS",
    "SUITS",
    "Card",
    "CardCount",
    "Choice",
    "Collected",
    "Dealt",
    "Drew",
    "Event",
    "Game",
    "IllegalMove",
    "InputError",
    "Killed",
    "MalformedMove",
    "MoveError",
    "Options",
    "Paid",
    "Passed",
    "Played",
    "Private",
    "Record",
    "Reshuffled",
    "Revealed",
    "Setup",
    "State",
    "Step",
    "Story",
    "Table",
    "Took",
    "TrickWon",
    "View",
    "WentOut",
    "Whole",
    "card_name",
    "find_game",
    "game_names",
    "is_card",
    "is_red",
    "places_by",
    "points",
    "rank",
    "replay",
    "shuffle",
    "suit",
    "tell",
]
