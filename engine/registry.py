"""Finds a game: an installed one, through its entry point, or one that was read from a file."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base import BaseGame
from engine.errors import InputError
from engine.game import Game
from engine.observed import SPIEL, AbsentGame
from engine.rules_file import EDITION, LOADED, read_game
from engine.text import listed, printable, quote

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GAMES_GROUP = "card_arena.games"

OPENED: dict[str, BaseGame] = {}
"""By id, the games that this process's user has named, other than the installed ones."""
SHELVES: set[Path] = set()
"""Where this process's data folders keep earlier rules, each edition in a folder of its name."""


@cache
def installed(group: str) -> dict[str, "EntryPoint"]:
    """The entry points of a group, by name."""
    # Deferred: importing this takes longer than importing the whole engine.
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=group)}


def game_names() -> list[str]:
    """The names of all installed games, sorted."""
    return sorted(installed(GAMES_GROUP))


def game_modules() -> tuple[str, ...]:
    """Those that the installed games are in."""
    return tuple(sorted({entry.module for entry in installed(GAMES_GROUP).values()}))


def is_file(text: str) -> bool:
    return text.casefold().endswith(".py")


def open_game(text: str, folder: Path | None = None) -> BaseGame:
    """A game as this machine's user names it. A `.py` file, relative to `folder`, is run."""
    game = read_game((folder or Path()) / text) if is_file(text) else find_game(text)
    if game.file and game.name.replace("_", "-") in installed(GAMES_GROUP):
        why = f"a game named {quote(game.name)} is installed already; give this one another `name`"
        raise InputError(f"{printable(game.file, 200)}: {why}")
    if game.edition:
        OPENED.pop(game.id, None)  # so that the latest is last
        OPENED[game.id] = game
    return game


def find_game(name: str, edition: str | None = None) -> BaseGame:
    """A game by its name or id. It takes no path, so a record or a message may name it."""
    if not edition:
        name, _, edition = name.partition("@")
    if name.casefold().startswith(SPIEL):
        return _from_spiel(name.casefold(), edition)
    if edition:
        found = LOADED.get(edition) or _shelved(edition)
        return found if found and found.name == name else AbsentGame(name, edition)
    if name in installed(GAMES_GROUP):
        return _plug_in(installed(GAMES_GROUP)[name])
    if editions := [game for game in OPENED.values() if game.name == name]:
        return editions[-1]
    choices = listed([*game_names(), f"{SPIEL}NAME", "a file of rules such as my_game.py"])
    raise InputError(f"game {quote(name)} is not known; choose {choices}")


def _from_spiel(name: str, edition: str) -> BaseGame:
    absent = AbsentGame(name, edition)
    try:
        from engine.spiel_game import VERSION, spiel_game
    except ImportError:
        if edition:
            return absent
        raise absent.absence() from None
    if edition not in ("", VERSION):
        return absent
    return spiel_game(name.removeprefix(SPIEL).replace("-", "_"))


def _shelved(edition: str) -> BaseGame | None:
    shelves = SHELVES if EDITION.fullmatch(edition) else ()
    for path in (path for shelf in shelves for path in (shelf / edition).glob("*")):
        with suppress(InputError):  # its matches can then still be listed and exported
            if (game := read_game(path)).edition == edition:
                return game
    return None


@cache
def _plug_in(entry: "EntryPoint") -> Game:
    game = entry.load()
    if not isinstance(game, Game) or game.name != entry.name:
        raise InputError(f"entry point {entry.value} is not a Game named {quote(entry.name)}")
    return game
