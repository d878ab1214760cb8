"""The tokens that a user has saved, each with the arena that it is for."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from arena.competition.names import name_key
from arena.files.text import read_bytes, source_name, write_private
from arena.files.toml import plain_key
from arena.protocol.network.channels import Address
from arena.protocol.network.web import server_address
from arena.sdk.loading.sources import Form, Source
from arena.v1.accounts_pb2 import OwnBot
from engine import InputError
from engine.text import listed, quote

_SIZE_LIMIT = 10_000_000
_LOCK_WAIT = 10.0


class NoSavedBot(InputError):
    """This machine has no token for the bot that is meant."""


class Holder(StrEnum):
    OWNER = "owner"
    BOT = "bot"
    ADMIN = "admin"


@dataclass(frozen=True)
class Login:
    server: str
    ca: Path | None
    holder: Holder
    name: str
    pool: str
    token: str
    owner: str = ""
    """A bot's owner, if known."""
    version: int = 0
    """A bot's version, if known. Each keeps its token, for a rollback."""

    @property
    def slot(self) -> tuple[object, ...]:
        """A newer token takes the place of one with the same slot."""
        return self.server, self.holder, name_key(self.name), self.pool, self.version


B = TypeVar("B", Login, OwnBot)
_LOGINS = TypeAdapter(list[Login])


def logins_file() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME")
    if not folder and sys.platform == "win32":
        folder = os.environ.get("APPDATA")
    return Path(folder or Path.home() / ".config") / "card-arena" / "logins.json"


def latest() -> Login | None:
    """The last log-in, or failing that the last bot."""
    saved = _load()
    return next(reversed([s for s in saved if s.holder is not Holder.BOT] or saved), None)


def saved_for(server: Address, *holders: Holder) -> list[Login]:
    """Oldest first. Host, port and the use of TLS must all agree."""
    return [s for s in _load() if s.server == str(server) and s.holder in holders]


def with_saved_trust(text: str, ca: Path | None) -> Address:
    """An address as typed, with the TLS and CA that were saved for it. It never loses TLS."""
    address = server_address(text, ca)
    if ca or (not address.tls and "://" in text):
        return address
    secure = replace(address, tls=True)
    try:
        saved = saved_for(secure, *Holder)
    except InputError:  # a command that needs no saved token should not fail for the file's sake
        return address
    return replace(secure, ca=saved[-1].ca) if saved else address


def saved_bot(server: Address, name: str | None, pool: str | None, source: str) -> Login:
    """The bot `name`, or else the one that `source` plainly is. A guess could lose matches."""
    newest = {(name_key(bot.name), bot.pool): bot for bot in saved_for(server, Holder.BOT)}
    bots = [bot for bot in newest.values() if not pool or plain_key(bot.pool) == plain_key(pool)]
    if name:
        bots = [bot for bot in bots if name_key(bot.name) == name_key(name)]
    if not bots:
        which = (quote(name) if name else "a bot") + (f" in {quote(pool)}" if pool else "")
        raise NoSavedBot(f"no token is saved for {which} at {server}")
    return which_bot(bots, name, source, _of_last_owner(server, bots))


def which_bot(bots: list[B], name: str | None, source: str, own: list[B] | None = None) -> B:
    """Of `bots`, which all have the `name` if there is one. Only one of `own` is guessed."""
    likely = bots if name else _likely(bots if own is None else own, Source.parse(source))
    if len(likely) == 1:
        return likely[0]
    choices = listed([f"--name {quote(bot.name)} --pool {bot.pool}" for bot in likely or bots])
    raise InputError(f"say which bot {quote(source)} is to play as: {choices}")


def _of_last_owner(server: Address, bots: list[Login]) -> list[Login]:
    if not (owners := saved_for(server, Holder.OWNER)):
        return bots
    return [bot for bot in bots if name_key(bot.owner) in ("", name_key(owners[-1].name))]


def _likely(bots: list[B], source: Source) -> list[B]:
    """Those named like its file or its folder; or else all, unless one has a project next door."""
    folder = source.path.resolve().parent if source.form is Form.FILE else source.folder
    for clue in (source.path.stem if source.form is Form.FILE else source.name, folder.name):
        if named := [bot for bot in bots if name_key(bot.name) == name_key(clue)]:
            return named
    return [] if any((folder.parent / bot.name / "README.md").exists() for bot in bots) else bots


def save(
    server: Address,
    holder: Holder,
    token: str,
    name: str = "",
    pool: str = "",
    owner: str = "",
    version: int = 0,
) -> None:
    ca = server.ca and server.ca.absolute()
    new = Login(str(server), ca, holder, name, pool, token, owner, version)
    _change(lambda saved: [*(old for old in saved if old.slot != new.slot), new])


def prefer(server: Address, name: str, pool: str, version: int) -> bool:
    """Make a version's token the one that `arena run` takes. False if none is saved."""
    slot = (str(server), Holder.BOT, name_key(name), pool, version)
    if found := any(saved.slot == slot for saved in _load()):
        _change(lambda saved: sorted(saved, key=lambda one: one.slot == slot))
    return found


def forget(server: Address) -> int:
    """Drop every token for an arena, and return how many there were."""
    if count := len(saved_for(server, *Holder)):
        _change(lambda saved: [old for old in saved if old.server != str(server)])
    return count


def _load() -> list[Login]:
    path = logins_file()
    if not os.path.isfile(path):  # noqa: PTH113 - `Path.is_file` raises if the folder is closed
        return []
    try:
        return _LOGINS.validate_json(read_bytes(path, _SIZE_LIMIT).removeprefix(BOM_UTF8))
    except ValidationError:
        raise InputError(
            f"{source_name(path)}: this file of saved tokens is damaged; mend it, or delete it"
            " and use `arena login`"
        ) from None


def _change(changed: Callable[[list[Login]], list[Login]]) -> None:
    path = logins_file()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=_LOCK_WAIT):
            write_private(path, _LOGINS.dump_json(changed(_load()), indent=2).decode() + "\n")
    except OSError as error:
        raise InputError(
            f"{source_name(path)}: cannot be written ({error.strerror or error})"
        ) from None
