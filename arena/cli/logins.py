"""The tokens that a user has saved, each with the arena that it is for."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from arena.cli.output import say
from arena.competition.names import name_key
from arena.files.private import write_private
from arena.files.settings import plain_key
from arena.files.text import read_text, source_name
from arena.protocol.channels import Address
from engine import InputError
from engine.errors import quote

_SIZE_LIMIT = 10_000_000
_LOCK_WAIT = 10.0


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

    @property
    def slot(self) -> tuple[str, ...]:
        """A newer token takes the place of one with the same slot."""
        return self.server, self.holder, name_key(self.name), self.pool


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
    address = Address.parse(text, ca)
    if ca or (not address.tls and "://" in text):
        return address
    secure = replace(address, tls=True)
    try:
        saved = saved_for(secure, *Holder)
    except InputError:  # a command that needs no saved token should not fail for the file's sake
        return address
    return replace(secure, ca=saved[-1].ca) if saved else address


def saved_bot(server: Address, name: str | None, pool: str | None, source: str) -> Login:
    """The bot `name`; or else the one named like its source file, or else the last submitted."""
    bots = saved_for(server, Holder.BOT)
    bots = [bot for bot in bots if not pool or plain_key(bot.pool) == plain_key(pool)]
    named = [bot for bot in bots if name_key(bot.name) == name_key(name or Path(source).stem)]
    if found := named if name else named or bots:
        return found[-1]
    which = (quote(name) if name else "a bot") + (f" in {quote(pool)}" if pool else "")
    raise InputError(
        f"no token is saved for {which} at {server}; use `arena submit` first, or give the bot's"
        " token with --token or ARENA_TOKEN"
    )


def save(server: Address, holder: Holder, token: str, name: str = "", pool: str = "") -> None:
    new = Login(str(server), server.ca and server.ca.absolute(), holder, name, pool, token)
    _change(lambda saved: [*(old for old in saved if old.slot != new.slot), new])


def remember(server: Address, holder: Holder, token: str, name: str, pool: str = "") -> bool:
    """Save a token that is shown only once, which a failure here must not keep from being shown."""
    try:
        save(server, holder, token, name, pool)
    except InputError as error:
        say(f"The token was not saved. {error}")
        return False
    return True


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
        return _LOGINS.validate_json(read_text(path, _SIZE_LIMIT))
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
