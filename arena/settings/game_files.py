"""The copies of rules files that a data folder keeps, so that its matches outlive any edit."""

import logging
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationInfo

from arena.files.text import source_name, write_private
from arena.files.toml import dashed
from engine import BaseGame, InputError, open_game
from engine.registry import SHELVES, is_file
from engine.rules_file import FileGame

log = logging.getLogger(__name__)

GAMES = "games"
"""It has each file as it was last played, and a folder for each edition."""


def keep_games(data: Path, games: Iterable[BaseGame]) -> None:
    for game in games:
        if isinstance(game, FileGame):
            for folder in (data / GAMES / game.edition, data / GAMES):
                write_private(folder / game.file, game.source)


def shelve_games(data: Path) -> None:
    """Let `find_game` give the editions that a data folder of this machine has kept."""
    SHELVES.add((data / GAMES).absolute())


def game_setting(text: str, info: ValidationInfo) -> str:
    """The `game` of a settings file, as `find_game` takes it.

    Only a file of this machine may name rules to run. The validation's context is then the folder
    that its paths start from, and the one that it is in.
    """
    if not is_file(text):
        return text if "@" in text else open_game(text).id if ":" in text else dashed(text)
    if not info.context:
        raise InputError("the arena runs no file that it is sent; name one of its pools")
    home, folder = info.context
    path = home / Path(text.replace("\\", "/")).expanduser()
    if not path.exists() and (kept := folder / GAMES / path.name).is_file():
        log.warning("%s is gone, so its copy in %s is used", *map(source_name, (path, kept)))
        path = kept
    return open_game(str(path)).id
