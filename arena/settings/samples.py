"""The bots that go by a name, and which of them play a game when nobody has named any."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine import BaseGame, InputError, Setup
from engine.luck import Luck
from engine.registry import OPENED, installed
from engine.rules_game import RulesGame
from engine.text import listed, quote

SAMPLES_GROUP = "card_arena.bots"
CARD_SAMPLES = ("high", "low", "counter")
LIGHT, STRONG = "search@effort=3000", "search@effort=15000"
"""In Connect Four, about 20 and 100 playouts a move. A bigger game gets fewer for the same work."""
_MARKED_MOVES, _FEWEST_DEALS, _MOST_DEALS = 6_000, 24, 240
"""A marking against search has about so many moves for each hand-in, within so many deals."""


@dataclass(frozen=True)
class Usual:
    """Each is a list of `BOT`, to be repeated if it is too short for the table."""

    house: tuple[str, ...]
    opponents: tuple[str, ...]
    baselines: tuple[str, ...]
    """Gaps are measured to the first."""
    rivals: tuple[str, ...]
    """For a new bot. The first is also a duel's field."""
    marked_deals: int = 600


_CARDS = Usual(
    house=("random", "high", "low", "counter"),
    opponents=("random", "low", "counter"),
    baselines=("low", "random", "counter"),
    rivals=("low", "high", "random"),
)


def usual(setup: Setup) -> Usual:
    """Graded bots that really play this game. Only the house's may depend on a clock."""
    if not setup.game.edition:
        return _CARDS
    own = tuple(own_bots(setup.game))[:5]
    if not (luck := luck_of(setup)).shown:
        return Usual(("random", *own), ("random", *own), (*own, "random"), (*own, "random"))
    return Usual(
        house=("random", LIGHT, "search", *own),
        opponents=("random", LIGHT, STRONG, *own),
        baselines=(LIGHT, "random", STRONG, *own),
        rivals=(LIGHT, *own, "random"),
        marked_deals=max(_FEWEST_DEALS, min(_MOST_DEALS, _MARKED_MOVES // luck.length)),
    )


def luck_of(setup: Setup) -> Luck:
    """`shown` says whether the game can be searched."""
    return setup.game.luck(setup) if isinstance(setup.game, RulesGame) else Luck()


def own_bots(game: BaseGame) -> Mapping[str, type]:
    """Those in its rules, by name in small letters. A sample keeps its name."""
    bots = game.rules.bots if isinstance(game, RulesGame) else {}
    samples = installed(SAMPLES_GROUP)
    return {name.casefold(): bot for name, bot in bots.items() if name.casefold() not in samples}


def game_with(name: str, game: BaseGame | None = None) -> BaseGame | None:
    """`game`, or else the last that was opened, if it has a bot of that name."""
    games = [game] if game else reversed(OPENED.values())
    return next((each for each in games if name in own_bots(each)), None)


def sample_names(game: BaseGame | None = None) -> list[str]:
    """The bots that can be started by name: of any installed package, and of the opened games."""
    own = (name for each in ([game] if game else OPENED.values()) for name in own_bots(each))
    return sorted({*installed(SAMPLES_GROUP), *own})


def needs_cards(bot: str, game: BaseGame) -> bool:
    return bool(game.edition) and bot.casefold() in CARD_SAMPLES


def check_plays(bot: str, game: BaseGame) -> None:
    if needs_cards(bot, game):
        others = [name for name in sample_names(game) if name not in CARD_SAMPLES]
        raise InputError(
            f"bot {quote(bot)} is for card games, and would only make the first legal move in"
            f" {game.name}; choose {listed(others)}"
        )
