"""`run`: a bot of one's own, playing in an arena."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Annotated

from typer import Argument, Option

from arena.cli.support import interrupts
from arena.cli.support.interrupts import first_interrupt
from arena.cli.support.listen_options import ListenOptions, listener_for
from arena.cli.support.option_groups import AnyPool, Commands, OnServer
from arena.cli.support.options import BOT_FORMS
from arena.cli.support.output import say
from arena.client.logins import NoSavedBot, saved_bot
from arena.client.target import Target
from arena.competition.names import name_key
from arena.processes.child import collect_garbage_seldom
from arena.sdk.hosting import Host, host_for, loaded
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from arena.sdk.seat import reporting
from arena.v1.accounts_pb2 import ListBotsRequest
from engine import InputError
from engine.text import quote, shell_word

app = Commands()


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
            start = partial(listener_for, load_bot(source), settings, matches_at_once)
        else:
            address = target.address()
            own_token = target.given_token or _saved_token(target, name, pool, bot)
            start = partial(host_for, loaded(source), address, own_token, matches_at_once)
        collect_garbage_seldom()
        interrupts.run(_play_until_stopped(start))


def _saved_token(target: Target, name: str | None, pool: str, source: str) -> str:
    """A token is shown once, so a bot that was entered from another machine has none here."""
    try:
        return saved_bot(target.address(), name, pool, source).token
    except NoSavedBot as error:
        why = str(error)
    try:
        with target.connect("owner") as client:
            own = list(client.accounts.ListBots(ListBotsRequest()).bots)
    except InputError:
        raise InputError(
            f"{why}. For a bot that is entered already, give its token with --token; or use"
            " `arena login`, and then `arena rotate NAME` for a new one. For a new bot, use"
            " `arena submit` first"
        ) from None
    own = [bot for bot in own if not name or name_key(bot.name) == name_key(name)]
    if not (own := [bot for bot in own if not pool or name_key(bot.pool) == name_key(pool)]):
        raise InputError(f"{why}, and you have entered none; use `arena submit` first")
    raise InputError(
        f"{quote(own[0].name)} is entered, but its token is not saved on this machine. Give it with"
        f" --token, or get a new one with `arena rotate {shell_word(own[0].name)}`, which cuts off"
        " any copy that is running"
    )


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
