"""The copies of rules files that a data folder keeps, so that its matches outlive any edit."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationInfo

from arena.files.text import source_name, write_private
from arena.files.toml import dashed
from engine import BaseGame, InputError, open_game
from engine.registry import SHELVES, is_file
from engine.rules_file import FileGame

log = logging.getLogger(__name__)

GAMES = "games"
"""It has a folder for each edition."""
_LAST_PLAYED = Path(GAMES, "last-played.json")
"""For each file as the settings name it, the id of its game."""


@dataclass(frozen=True)
class Origin:
    """Where a settings file is, and where its paths start."""

    folder: Path
    home: Path
    only_to_read: bool = False
    """Whether no match will be played, so that rules in the middle of an edit need stop nothing."""
    game_ids: dict[str, str] = field(default_factory=dict)
    """Filled in as it is read, for `keep_games`."""


def keep_games(data: Path, games: Iterable[BaseGame], ids: Mapping[str, str] | None = None) -> None:
    for game in games:
        if isinstance(game, FileGame):
            write_private(data / GAMES / game.edition / game.file, game.source)
    if ids:
        write_private(data / _LAST_PLAYED, json.dumps(ids))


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
        origin.game_ids[text] = open_game(str(path)).id
    except InputError:
        note = origin.folder / _LAST_PLAYED
        last = note.is_file() and json.loads(note.read_bytes()).get(text)
        if not last or (path.exists() and not origin.only_to_read):
            raise
        why = "does not load" if path.exists() else "is gone"
        log.warning("%s %s, so the data folder's copy is used", source_name(path), why)
        shelve_games(origin.folder)
        origin.game_ids[text] = open_game(last).id
    return str(origin.game_ids[text])
