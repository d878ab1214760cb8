"""The copies of rules files that a data folder keeps, so that its matches outlive any edit."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationInfo

from arena.files.text import source_name, write_private
from arena.files.toml import dashed
from engine import BaseGame, InputError, open_game
from engine.registry import SHELVES, is_file
from engine.rules_file import FileGame

log = logging.getLogger(__name__)

GAMES = "games"
"""It has each file as it was last played, and a folder for each edition."""


class Origin(NamedTuple):
    """Where a settings file is, and where its paths start."""

    folder: Path
    home: Path
    only_to_read: bool = False
    """Whether no match will be played, so that rules in the middle of an edit need stop nothing."""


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

    Only a file of this machine may name rules to run, and its `Origin` is the validation's context.
    """
    if not is_file(text):
        return text if "@" in text else open_game(text).id if ":" in text else dashed(text)
    if not (origin := info.context):
        raise InputError("the arena runs no file that it is sent; name one of its pools")
    path = origin.home / Path(text.replace("\\", "/")).expanduser()
    try:
        return open_game(str(path)).id
    except InputError:
        kept = origin.folder / GAMES / path.name
        if not kept.is_file() or (path.exists() and not origin.only_to_read):
            raise
    why = "does not load" if path.exists() else "is gone"
    log.warning("%s %s, so its copy in %s is used", source_name(path), why, source_name(kept))
    return open_game(str(kept)).id
