"""Puts a bot on a ladder in one call, and plays it in the background of this process."""

from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arena.client.target import Target
from arena.competition.names import name_key
from arena.lab.entries import BotLike, entries
from arena.lab.notebook.loop_thread import LoopThread
from arena.sdk.seat import log
from engine import InputError
from engine.text import printable, quote

if TYPE_CHECKING:
    from arena.protocol.network.channels import Address
    from arena.sdk.hosting import Host
    from arena.v1.accounts_pb2 import SubmitResponse

_TEXT_LIMIT = 2_000


class LadderBot:
    """A version of a bot. It plays until it is stopped or replaced, or this process ends."""

    def __init__(
        self, name: str, entered: "SubmitResponse", owner: Target, host: "Host", loop: LoopThread
    ) -> None:
        self.name, self.pool, self.version = name, entered.pool, entered.version
        self.owner_token = owner.token
        """Keep it, to enter the next version from another machine."""
        self._owner, self._host, self._loop = owner, host, loop
        self._identity = (owner.server, entered.pool, entered.owner, name_key(name))
        self._playing = loop.start(host.run())
        _RUNNING.append(self)
        self._playing.add_done_callback(self._ended)

    @property
    def running(self) -> bool:
        return not self._playing.done()

    def status(self) -> str:
        """What the bot is doing, or why it is not playing. It asks the arena."""
        from arena.protocol.statuses import status_words
        from arena.v1.accounts_pb2 import ListBotsRequest

        if not self.running:
            error = self._playing.exception()
            return f"It has stopped: {error}." if error else "It has stopped."
        with self._owner.connect() as client:
            bots = client.accounts.ListBots(ListBotsRequest()).bots
        return " ".join(
            printable(f"It is {status_words(bot.status)}. {bot.status_detail}", _TEXT_LIMIT)
            for bot in bots
            if (bot.pool, name_key(bot.name)) == (self.pool, name_key(self.name))
        )

    def stop(self, now: bool = False) -> None:
        """Wait for its open matches to end or, with `now`, forfeit them.

        It also stops the bot's other versions in this process, which play on while a newer one is
        on trial.
        """
        versions = [bot for bot in list(_RUNNING) if bot._identity == self._identity]
        for bot in versions:
            bot._loop.call(bot._host.quit if now else bot._host.leave)
        wait([bot._playing for bot in versions])

    def __repr__(self) -> str:
        state = "running" if self.running else "stopped"
        return f"<{quote(self.name)}, version {self.version}, in {self.pool}: {state}>"

    def _ended(self, playing: Future[None]) -> None:
        _RUNNING.remove(self)
        self._loop.close()
        if error := playing.exception():
            log.warning("Version %d of %s has stopped: %s.", self.version, quote(self.name), error)


_RUNNING: list[LadderBot] = []


def enter(
    bot: BotLike,
    game: str,
    *,
    server: str | None = None,
    owner: str | None = None,
    token: str | None = None,
    name: str | None = None,
    invite: str = "",
    ca: str | Path | None = None,
    matches_at_once: int = 1,
) -> LadderBot:
    """Submit a bot to the pool `game`, or its next version, and start to play it there.

    `token` is an owner's. Without one, the saved login is used; and if `owner` has none, that name
    is registered.
    """
    from arena.client.logins import Holder, save
    from arena.sdk.hosting import host_for
    from arena.v1.accounts_pb2 import SubmitRequest

    if matches_at_once < 1:
        raise InputError(f"matches at once: {quote(matches_at_once)} is not 1 or more")
    [entry] = entries([bot])
    name = name or entry.name
    # Before anything is submitted, so that a bot that cannot load leaves no version behind.
    loaded = entry.bot if entry.speaks_grpc else entry.load()
    target = Target(server=server, token=token, ca=Path(ca) if ca else None)
    address = target.address()
    token = target.given_token or _owner_token(address, owner, invite)
    target = replace(target, server=str(address), token=token, ca=address.ca)
    with target.connect() as client:
        entered = client.accounts.Submit(SubmitRequest(pool=game, bot=name))
    with suppress(InputError):  # only `arena run` would miss it
        save(address, Holder.BOT, entered.token, name, entered.pool, entered.owner, entered.version)

    async def make_host() -> "Host":
        return host_for(loaded, address, entered.token, matches_at_once)

    loop = LoopThread()
    return LadderBot(name, entered, target, loop.run(make_host()), loop)


def _owner_token(address: "Address", owner: str | None, invite: str) -> str:
    from arena.client.arena_client import ArenaClient
    from arena.client.logins import Holder, save, saved_for
    from arena.v1.accounts_pb2 import RegisterRequest

    for login in reversed(saved_for(address, Holder.OWNER)):
        if owner is None or name_key(login.name) == name_key(owner):
            return login.token
    if owner is None:
        raise InputError(f'no login is saved for {address}; give owner="NAME" or token="TOKEN"')
    with ArenaClient(address) as client:
        request = RegisterRequest(owner=owner, invite_code=invite)
        token: str = client.accounts.Register(request).token
    try:
        save(address, Holder.OWNER, token, owner)
    except InputError as error:
        log.warning("The owner's token was not saved, so keep `.owner_token`. %s", error)
    return token
