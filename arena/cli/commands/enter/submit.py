"""Entering a bot: `register`, `submit` and `run`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli.support.listen_options import Endpoint, ListenOptions, listener_for
from arena.cli.support.option_groups import AnyPool, Commands, OnePool, OnServer
from arena.cli.support.options import BOT_FORMS, Ca, Json, Server
from arena.cli.support.output import print_json, say
from arena.cli.support.tokens import remember
from arena.client.target import Target
from engine import InputError
from engine.text import quote, shell_word

if TYPE_CHECKING:
    from arena.sdk.hosting import Host

app = Commands()


@app.command(epilog="Example: arena register ada --server localhost:50051")
def register(
    owner: Annotated[str, Argument(metavar="OWNER", help="Your name in the arena.")],
    server: Server = None,
    invite: Annotated[str, Option(metavar="CODE", help="If the arena asks for one.")] = "",
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Become an owner, and get the token that submits bots."""
    from arena.client.arena_client import ArenaClient
    from arena.client.logins import Holder, save
    from arena.v1.accounts_pb2 import RegisterRequest

    with ArenaClient(Target(server=server, ca=ca).address()) as client:
        request = RegisterRequest(owner=owner, invite_code=invite)
        token = client.accounts.Register(request).token
    saved = remember(lambda: save(client.address, Holder.OWNER, token, owner))
    if as_json:
        print_json({"token": token})
        return
    print(f"Registered {quote(owner)}. Keep this token, which is shown only once:\n\n  {token}\n")
    if saved:
        print("You are logged in. Next:\n\n  arena submit NAME --game GAME")
    else:
        print(f"Next:\n\n  arena submit NAME --game GAME --server {client.address} --token {token}")


@app.command(epilog="Example: arena submit first --game GAME --server localhost:50051 --token T")
def submit(
    name: Annotated[str, Argument(metavar="NAME", help="The bot's name.")],
    description: Annotated[str | None, Option(metavar="TEXT", help="Shown on its page.")] = None,
    endpoint: Endpoint = None,
    *,
    pool: OnePool,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Enter a bot or its next version, and get the token that it plays with."""
    from arena.client.logins import Holder, save
    from arena.protocol.network.web import is_url
    from arena.sdk.transport.listening import serving_command
    from arena.sdk.webhooks.signing import secret_of
    from arena.v1.accounts_pb2 import SubmitRequest

    request = SubmitRequest(pool=pool, bot=name, endpoint=endpoint or "", description=description)
    with target.connect("owner") as client:
        reply = client.accounts.Submit(request)
    saved = remember(
        lambda: save(
            client.address, Holder.BOT, reply.token, name, reply.pool, reply.owner, reply.version
        )
    )
    is_webhook = is_url(endpoint or "")
    if as_json:
        secret = {"webhook_secret": secret_of(reply.token)} if is_webhook else {}
        print_json({"token": reply.token, "version": reply.version, **secret})
        return
    print(f"Entered version {reply.version} of {quote(name)}.", end=" ")
    if reply.HasField("playing_version"):
        print(f"Version {reply.playing_version} keeps its place until this one passes its trial.")
        if endpoint:
            print("If both have one endpoint, the old one goes offline once this one is there.")
    print("Set this variable on its host:\n" if is_webhook else "Start it with:\n")
    if endpoint:
        print(f"  {serving_command(endpoint, reply.token)}")
        print("\nThe arena calls it until it answers. `arena bots` shows how that goes.")
        return
    if saved:
        where = f" --server {client.address}" if target.server else ""
        print(f"  arena run BOT.py --name {shell_word(name)}{where}")
        print("\nor, on another machine:\n")
    print(f"  arena run BOT.py --server {client.address} --token {reply.token}")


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
    import logging

    from arena.cli.support import interrupts
    from arena.processes.child import collect_garbage_seldom
    from arena.sdk.hosting import host_for, loaded
    from arena.sdk.loading.python_bots import load_bot
    from arena.sdk.loading.sources import Source
    from arena.sdk.seat import reporting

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
    from arena.client.logins import NoSavedBot, saved_bot
    from arena.competition.names import name_key
    from arena.v1.accounts_pb2 import ListBotsRequest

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


async def _play_until_stopped(start: Callable[[], "Host"]) -> None:
    import asyncio

    from arena.cli.support.interrupts import first_interrupt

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
