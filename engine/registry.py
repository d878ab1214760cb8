"""Games are found through an entry-point group, the built-in ones too."""

from functools import cache
from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.game import Game
from engine.text import listed, quote

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GAMES_GROUP = "card_arena.games"


@cache
def installed(group: str) -> dict[str, "EntryPoint"]:
    """The entry points of a group, by name."""
    # Deferred: importing this takes longer than importing the whole engine.
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=group)}


def game_names() -> list[str]:
    """The names of all installed games, sorted."""
    return sorted(installed(GAMES_GROUP))


@cache
def find_game(name: str) -> Game:
    """The installed game of that name."""
    entry = installed(GAMES_GROUP).get(name)
    if entry is None:
        raise InputError(f"game {quote(name)} is not known; choose {listed(game_names())}")
    game = entry.load()
    if not isinstance(game, Game) or game.name != name:
        raise InputError(f"entry point {entry.value} is not a Game named {quote(name)}")
    return game
