"""Games: the base that the referee knows, games in one file, the card games, records and replay.

Imports only the standard library.
"""

from engine.base import BaseGame, BaseState, Setup, View
from engine.cards import PACK, RANKS, SUITS, Card, card_name, is_card, is_red, rank, shuffle, suit
from engine.errors import GameFault, IllegalMove, InputError, MalformedMove, MoveError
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
from engine.game import Game, State, Table
from engine.options import Choice, Options, Whole
from engine.records import Record, Step, replay
from engine.registry import find_game, game_names, open_game
from engine.rules import Board, Cell, Dice, Rules
from engine.sampling import CardCount
from engine.scoring import places_by, points
from engine.story import Story, tell

__all__ = [
    "PACK",
    "RANKS",
    "SUITS",
    "BaseGame",
    "BaseState",
    "Board",
    "Card",
    "CardCount",
    "Cell",
    "Choice",
    "Collected",
    "Dealt",
    "Dice",
    "Drew",
    "Event",
    "Game",
    "GameFault",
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
    "Rules",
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
    "open_game",
    "places_by",
    "points",
    "rank",
    "replay",
    "shuffle",
    "suit",
    "tell",
]
