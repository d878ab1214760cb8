"""The bots of a local run: what they are called, and how several share one process."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from arena.competition.names import distinct_names
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Form, Source
from arena.sdk.seat import BotFactory

_NAME_LIMIT = 100  # above an arena's, to leave room for a folder

BotLike: TypeAlias = str | Path | Source | BotFactory
"""A `BOT` as on the command line, a `Bot` subclass, or any function that makes a `Bot`."""


@dataclass(frozen=True)
class LocalBot:
    """A bot, under a name that no other in the run has."""

    name: str
    bot: Source | BotFactory

    @property
    def speaks_grpc(self) -> bool:
        """Whether it needs an arena to connect to, and so cannot be loaded."""
        return isinstance(self.bot, Source) and self.bot.speaks_grpc

    @property
    def folder(self) -> Path | None:
        """Where the bot's own modules and data lie. An installed bot has no such place."""
        if not isinstance(self.bot, Source):
            return None
        if self.bot.form is Form.FILE:
            return self.bot.path.parent
        return self.bot.folder if self.bot.form in (Form.MODULE, Form.STDIO) else None

    def load(self) -> BotFactory:
        """Run the bot's module, or raise `InputError`."""
        NEIGHBOURS.enter(self.folder)
        return load_bot(self.bot) if isinstance(self.bot, Source) else self.bot


def entries(bots: Iterable[BotLike]) -> tuple[LocalBot, ...]:
    """Name the bots. A second `low` is `low-2`; two files named `bot.py` go by their folders."""
    given = [Source.parse(str(bot)) if isinstance(bot, str | Path) else bot for bot in bots]
    plain = [
        LocalBot(bot.name if isinstance(bot, Source) else getattr(bot, "__name__", "bot"), bot)
        for bot in given
    ]

    def stem(entry: LocalBot) -> str:
        name, folder = entry.name, entry.folder
        if folder and any(e.name == name and e.folder not in (folder, None) for e in plain):
            return f"{folder.resolve().name}/{name}"
        return name

    return tuple(map(LocalBot, distinct_names(map(stem, plain), _NAME_LIMIT), given))


class _Neighbours:
    """Gives each bot its own modules, where two folders have modules of one name.

    Otherwise `new/bot.py` and `old/bot.py` would both get the `tactics.py` that was imported first,
    and a duel between them would find no difference.
    """

    def __init__(self) -> None:
        self._current: Path | None = None
        self._names: Counter[str] = Counter()
        self._shared: set[str] = set()
        self._put_away: dict[Path, dict[str, ModuleType]] = {}

    def enter(self, folder: Path | None) -> None:
        """Call this before running the code of a bot from `folder`."""
        if folder is None or folder == self._current:
            return
        if folder not in self._put_away:
            self._put_away[folder] = {}
            self._names.update({path.stem for path in folder.glob("*")})
            self._shared = {name for name, times in self._names.items() if times > 1}
        if self._current:
            self._put_away[self._current] = self._take_modules(self._current)
            _put_before(str(folder), {str(other) for other in self._put_away})
        sys.modules.update(self._put_away[folder])
        self._current = folder

    def _take_modules(self, folder: Path) -> dict[str, ModuleType]:
        tops = {name for name in self._shared if _lies_in(sys.modules.get(name), folder)}
        names = [name for name in sys.modules if name.partition(".")[0] in tops] if tops else []
        return {name: sys.modules.pop(name) for name in names}


def _lies_in(module: ModuleType | None, folder: Path) -> bool:
    spec = getattr(module, "__spec__", None)
    if spec is None or spec.name in ("arena", "engine", "sample_bots"):
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(Path(place).parent == folder for place in places)


def _put_before(folder: str, folders: set[str]) -> None:
    first = next((i for i, path in enumerate(sys.path) if path in folders), len(sys.path))
    sys.path[first:] = [folder, *(path for path in sys.path[first:] if path != folder)]


NEIGHBOURS = _Neighbours()
"""One for the process, as `sys.modules` is."""
