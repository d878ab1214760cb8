"""`run`: a bot of one's own, playing in an arena."""

import asyncio
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli.commands.enter.login import remember
from arena.cli.support import interrupts
from arena.cli.support.interrupts import first_interrupt
from arena.cli.support.option_groups import AnyPool, Commands, OnServer
from arena.cli.support.options import BOT_FORMS
from arena.cli.support.output import say
from arena.client.arena_client import ArenaClient
from arena.client.logins import Holder, NoSavedBot, saved_bot, saved_for, which_bot
from arena.client.target import Target
from arena.competition.names import name_key
from arena.processes.child import collect_garbage_seldom
from arena.protocol.errors import Refusal
from arena.protocol.network.channels import Address, bearer, host_port, is_loopback
from arena.sdk.hosting import Host, host_for, loaded
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from arena.sdk.seat import BotFactory, reporting
from arena.sdk.transport.listening import Listener, ListenSettings
from arena.v1.accounts_pb2 import GetArenaRequest, ListBotsRequest, OwnBot, RotateTokenRequest
from engine import InputError
from engine.text import quote, shell_word

app = Commands()


_LISTEN = re.compile(r"(?:\[?(?P<host>[\w.:-]{1,253}?)\]?:)?(?P<port>[0-9]{1,5})", re.ASCII)


@dataclass(frozen=True)
class ListenOptions:
    listen: Annotated[
        str | None,
        Option(
            metavar="[HOST:]PORT",
            help="Wait to be called, and do not dial in. On loopback unless a host is given.",
        ),
    ] = None
    endpoint: Annotated[
        str | None, Option(metavar="ADDRESS", help="With --listen: the one that was submitted.")
    ] = None
    cert: Annotated[
        Path | None, Option(metavar="FILE", help="With --listen: the TLS certificate chain.")
    ] = None
    key: Annotated[Path | None, Option(metavar="FILE", help="With --listen: its key.")] = None
    insecure: Annotated[
        bool, Option("--insecure", help="With --listen: allow other machines in without TLS.")
    ] = False

    def settings(self, token: str | None) -> ListenSettings | None:
        """What the options mean. None if the bot is to dial in."""
        if self.listen is None:
            if self.endpoint or self.cert or self.key or self.insecure:
                raise InputError("--endpoint, --cert, --key and --insecure go only with --listen")
            return None
        found = _LISTEN.fullmatch(self.listen.strip())
        if not found or int(found["port"]) > 65_535:
            raise InputError(
                f"--listen {quote(self.listen)} is not PORT or HOST:PORT, such as 0.0.0.0:7000"
            )
        if bool(self.cert) != bool(self.key):
            raise InputError("--cert and --key go together; give both")
        bearer(token)  # refuses what cannot be a token
        public = Address.parse(self.endpoint) if self.endpoint else None
        settings = ListenSettings(
            host=(found["host"] or "127.0.0.1").lower(),
            port=int(found["port"]),
            token=token,
            endpoint=host_port(public.host, public.port) if public else None,
            certificate=(self.cert, self.key) if self.cert and self.key else None,
        )
        if not (settings.certificate or self.insecure or is_loopback(settings.host)):
            raise InputError(
                "without TLS, anyone on the way can see the bot's cards and change its moves; give"
                " --cert and --key, or --insecure if the network is trusted or a proxy adds TLS"
            )
        return settings


def _listener(bot: BotFactory, settings: ListenSettings, matches_at_once: int) -> Host:
    """Take the port, and say who can play the bot there. Call it on the event loop."""
    listener = Listener(bot, settings, matches_at_once)
    scheme = "grpcs" if settings.certificate else "grpc"
    address = f"{scheme}://{host_port(settings.host, listener.port)}"
    if settings.token:
        say(f"Listening at {address}, for a caller that proves the bot's token.")
    else:
        say(
            f"Listening at {address}. With no token, any program on this machine can play the bot,"
            " as `arena play` and `arena check` do, and no arena will accept it."
        )
    return listener


@app.command(epilog="Example: arena run first.py --server localhost:50051 --token T")
def run(
    bot: Annotated[str, Argument(metavar="BOT", help=f"What plays: {BOT_FORMS}.")],
    matches_at_once: Annotated[
        int, Option(metavar="N", min=1, max=10_000, help="Matches to play side by side.")
    ] = 1,
    name: Annotated[
        str | None,
        Option(
            "--name",
            metavar="NAME",
            help="Which saved bot to be. Default: yours that is named like BOT or its folder.",
        ),
    ] = None,
    *,
    pool: AnyPool,
    target: OnServer,
    listening: ListenOptions,
) -> None:
    """Play a bot in an arena until stopped. It dials in or, with --listen, waits to be called.

    The first Ctrl-C finishes its open matches. The second quits, and forfeits them.
    """
    source = Source.parse(bot)
    if listening.listen is not None and (target.server or name or pool or target.ca):
        raise InputError("--server, --name, --game, --pool and --ca do not go with --listen")
    with reporting(logging.INFO, "%(asctime)s"):
        start: Callable[[], Host]
        if settings := listening.settings(target.given_token):
            start = partial(_listener, load_bot(source), settings, matches_at_once)
        else:
            address = target.address()
            own_token = target.given_token or _saved_token(target, name, pool, bot)
            start = partial(host_for, loaded(source), address, own_token, matches_at_once)
        collect_garbage_seldom()
        interrupts.run(_play_until_stopped(start))


def _saved_token(target: Target, name: str | None, pool: str, source: str) -> str:
    """A token is shown once, so a bot that was entered from another machine has none here."""
    address, entered = target.address(), None
    if saved_for(address, Holder.OWNER):
        with suppress(InputError), target.connect("owner") as client:
            entered = client.accounts.ListBots(ListBotsRequest())
    own = [*entered.bots] if entered else []
    own = [bot for bot in own if not name or name_key(bot.name) == name_key(name)]
    own = [bot for bot in own if not pool or name_key(bot.pool) == name_key(pool)]
    if entered and entered.team and (hosted := [bot for bot in own if bot.versions_in_use]):
        return _team_token(target, which_bot(hosted, name, source))
    try:
        return saved_bot(address, name, pool, source).token
    except NoSavedBot as error:
        why = str(error)
    if entered is None:
        raise InputError(
            f"{why}. For a bot that is entered already, give its token with --token; or use"
            " `arena login`, and then `arena rotate NAME` for a new one. For a new bot, use"
            " `arena submit` first"
        )
    if not own:
        raise InputError(f"{why}, and you have entered none; use `arena submit` first")
    raise InputError(
        f"{quote(own[0].name)} is entered, but its token is not saved on this machine. Give it with"
        f" --token, or get a new one with `arena rotate {shell_word(own[0].name)}`, which cuts off"
        " any copy that is running"
    )


def _team_token(target: Target, bot: OwnBot) -> str:
    """The saved one, unless a team-mate has outdated it. A new one leaves theirs working."""
    address = target.address()
    with suppress(NoSavedBot, Refusal):
        saved = saved_bot(address, bot.name, bot.pool, "")
        with ArenaClient(address, saved.token) as client:
            client.accounts.GetArena(GetArenaRequest())
        if saved.version in bot.versions_in_use:
            return saved.token
    number = bot.version if bot.version in bot.versions_in_use else bot.versions_in_use[-1]
    asked = RotateTokenRequest(pool=bot.pool, bot=bot.name, version=number, keep_others=True)
    with target.connect("owner") as client:
        token = client.accounts.RotateToken(asked).token
    remember(address, Holder.BOT, token, bot.name, bot.pool, "", number)
    say(
        f"You have your own token for version {number} of {quote(bot.name)}, and take over from any"
        " copy of it that is running. If your code differs, use `arena submit` first."
    )
    return token


async def _play_until_stopped(start: Callable[[], Host]) -> None:
    host = start()

    def leave() -> None:
        say("Finishing the open matches. Press Ctrl-C again to quit now and forfeit them.")
        host.leave()

    playing = asyncio.create_task(host.run())
    try:
        with first_interrupt(leave):
            await asyncio.shield(playing)
    except asyncio.CancelledError:
        host.quit()
        await asyncio.wait([playing], timeout=3)
        raise
