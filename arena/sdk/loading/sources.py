"""What the text `BOT` on a command line stands for."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from arena.files.text import explained
from arena.sdk.loading.bot_settings import SettingValue, parse_settings, write_settings
from arena.sdk.loading.own_files import files_hash
from arena.settings.samples import check_plays, game_with, sample_names
from engine import BaseGame, InputError
from engine.text import listed, quote

_MODULE = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")
_PATH_LIMIT = 4096


class Form(Enum):
    SAMPLE = "sample"
    FILE = "file"
    MODULE = "module"
    STDIO = "stdio"
    COMMAND = "cmd"
    ENDPOINT = "grpc"
    WEBHOOK = "http"


@dataclass(frozen=True)
class Source:
    """A bot that can be started here. Nothing of its code has run yet."""

    text: str
    form: Form
    target: str
    """The sample's name, `file.py`, `file.py:Class`, `module:Class`, the command or the address."""
    folder: Path
    """What relative paths start from."""
    settings: tuple[tuple[str, SettingValue], ...] = ()
    """Arguments for a Python bot's constructor, from `BOT@NAME=VALUE,…`."""
    game: BaseGame | None = None
    """The game whose rules hold this sample, if it is a game's own."""

    @classmethod
    def parse(cls, text: str, folder: Path | None = None, game: BaseGame | None = None) -> "Source":
        """Read any form of `BOT`, or raise `InputError`. `game` is what it will play, if known."""
        text, folder = text.strip(), (folder or Path()).absolute()
        scheme, _, rest = text.partition(":")
        if scheme in ("grpc", "grpcs") and rest.startswith("//"):
            return cls(text, Form.ENDPOINT, text, folder)
        if scheme.lower() in ("http", "https") and rest.startswith("//"):
            from arena.protocol.network.web import WebAddress

            return cls(text, Form.WEBHOOK, str(WebAddress.parse(text)), folder)
        if scheme in ("cmd", "stdio"):
            if not rest.strip():
                raise InputError(f"bot {quote(text)}: put a command after the colon")
            return cls(text, Form(scheme), rest.strip(), folder)
        if split := _split_settings(text):
            with explained(f"bot {quote(text)}"):
                settings = tuple(parse_settings(split[1]).items())
            return replace(cls.parse(split[0], folder, game), text=text, settings=settings)
        if (name := text.casefold()) in sample_names(game):
            if game:
                check_plays(name, game)
            return cls(text, Form.SAMPLE, name, folder, game=game_with(name, game))
        if file_and_class(text)[0].casefold().endswith(".py"):
            return cls(text, Form.FILE, text, folder)
        if _MODULE.fullmatch(text):
            return cls(text, Form.MODULE, text, folder)
        raise InputError(
            f"bot {quote(text)} is not known; give a sample ({listed(sample_names(game))}),"
            " file.py, module:Class, stdio:COMMAND, cmd:COMMAND, grpc://HOST:PORT or a URL"
        )

    @property
    def path(self) -> Path:
        """The file of a `Form.FILE`."""
        return self.locate(file_and_class(self.target)[0])

    def locate(self, file: str) -> Path:
        """Where a file that the text names is."""
        return self.folder / os.path.expanduser(file)  # noqa: PTH111 (Path's raises for ~unknown)

    @property
    def speaks_grpc(self) -> bool:
        """Whether it needs an arena to connect to, and so cannot be loaded."""
        return self.form in (Form.COMMAND, Form.ENDPOINT)

    @property
    def class_name(self) -> str | None:
        """The class that the text names, if it does."""
        return file_and_class(self.target)[1]

    @property
    def name(self) -> str:
        """What to call the bot when nobody has named it. Its settings show in it."""
        return self._plain_name + write_settings(dict(self.settings))

    def with_settings(self, changes: Mapping[str, SettingValue]) -> "Source":
        """The same Python bot, with some settings added or changed."""
        settings = dict(self.settings) | dict(changes)
        text = self.target + write_settings(settings)
        return replace(self, text=text, settings=tuple(settings.items()))

    @property
    def _plain_name(self) -> str:
        if self.form in (Form.FILE, Form.MODULE):
            return self.class_name or self.path.stem
        if self.form is Form.ENDPOINT:
            return self.target.partition("//")[2]
        if self.form is Form.WEBHOOK:  # without its path, which may be a secret
            return re.split("[/?]", self.target)[2]
        words = self.target.split()
        script = next((word for word in words[1:] if Path(word).suffix), words[0])
        return Path(script.strip("\"'")).stem or self.form.value

    def named_files(self) -> list[Path]:
        """The bot's file or, for a command, each of its words that is a file."""
        if self.form is Form.FILE:
            paths = [self.path]
        elif self.form in (Form.STDIO, Form.COMMAND):
            paths = [self.folder / word.strip("\"'") for word in self.target.split()]
        else:
            return []
        return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (Path's may raise)

    def file_hash(self, alone: bool = False) -> str | None:
        """Of the last of its `named_files`: `alone`, or with the files that that one uses."""
        for path in reversed(self.named_files()):
            with suppress(OSError):
                return files_hash(path, alone)
        return None


def command_words(source: Source) -> list[str]:
    """The program, as found, and its arguments. No shell is involved. Raises `InputError`."""
    where = f"bot {quote(source.text)}"
    try:
        name, *arguments = shlex.split(source.target, posix=sys.platform != "win32")
    except ValueError as error:
        raise InputError(f"{where}: {str(error).lower()}") from None
    if sys.platform == "win32":
        name, *arguments = (word.strip('"') for word in (name, *arguments))
    beside = source.locate(name)
    wanted = name if Path(name).name == name else str(beside)
    # Before Python 3.12, `which` adds .exe only to a bare name.
    for suffix in (".exe", "") if sys.platform == "win32" else ("",):
        if found := shutil.which(wanted + suffix):
            return [os.path.abspath(found), *arguments]  # noqa: PTH100 (a link must stay a link)
    if os.path.isfile(beside):  # noqa: PTH113 (Path.is_file raises if a name is too long)
        raise InputError(
            f"{where}: cannot run {quote(name)}; put its interpreter first (python3, node),"
            " or make it executable and give its path (./NAME)"
        )
    raise InputError(f"{where}: cannot run {quote(name)}: there is no such program")


def _split_settings(text: str) -> tuple[str, str] | None:
    """At the first `@` that follows a whole bot. Any other is part of a path, as in an email."""
    for at in (found.start() for found in re.finditer("@", text[:_PATH_LIMIT])):
        bot, settings = text[:at].strip(), text[at + 1 :]
        if (
            file_and_class(bot)[0].casefold().endswith(".py")
            or _MODULE.fullmatch(bot)
            or bot.casefold() in sample_names()
        ):
            is_path = file_and_class(text)[0].casefold().endswith(".py") and "=" not in settings
            return None if is_path else (bot, settings)
    return None


def file_and_class(text: str) -> tuple[str, str | None]:
    file, colon, name = text.rpartition(":")
    return (file, name) if colon and name.isidentifier() else (text, None)
