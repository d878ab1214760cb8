"""What a bot author imports, and the client that connects a bot to an arena.

May import protocol, referee, v1 and engine; never the server, storage or the site.
"""

from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.webhooks import webhook_app
from engine import (
    PACK,
    RANKS,
    SUITS,
    Card,
    Collected,
    Dealt,
    Drew,
    Event,
    Killed,
    Paid,
    Passed,
    Played,
    Reshuffled,
    Setup,
    State,
    Table,
    Took,
    TrickWon,
    View,
    WentOut,
    card_name,
    is_card,
    is_red,
    points,
    rank,
    suit,
)
from engine.observed import Moved
from engine.rules_state import RulesState

__all__ = [
    "PACK",
    "RANKS",
    "SUITS",
    "Bot",
    "Card",
    "Collected",
    "DealResult",
    "Dealt",
    "Drew",
    "Event",
    "Killed",
    "MatchInfo",
    "MatchResult",
    "Moved",
    "Paid",
    "Passed",
    "Played",
    "Reshuffled",
    "RulesState",
    "Setup",
    "State",
    "Table",
    "Took",
    "TrickWon",
    "Turn",
    "View",
    "WentOut",
    "card_name",
    "is_card",
    "is_red",
    "points",
    "rank",
    "suit",
    "webhook_app",
]
