"""Looking after your bots: their status, versions, tokens, incidents and challenges."""

import sys
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from arena.cli.support.option_groups import AnyPool, Anywhere, Commands, OnServer
from arena.cli.support.options import Json
from arena.cli.support.output import (
    local_time,
    print_json,
    print_result,
    print_table,
    print_untrusted,
    say,
)
from arena.cli.support.tokens import remember
from arena.client.target import Target
from engine.text import counted, listed, printable, quote

if TYPE_CHECKING:
    from arena.v1.accounts_pb2 import OwnBot, RotateTokenRequest

app = Commands()

Name = Annotated[str, Argument(metavar="NAME", help="One of your bots.")]


@app.command(epilog="Example: arena bots")
def bots(*, target: OnServer, as_json: Json = False) -> None:
    """List your bots: what each is doing or why it is not playing, and how fast it is."""
    from arena.v1.accounts_pb2 import ListBotsRequest

    with target.connect("owner") as client:
        found = client.accounts.ListBots(ListBotsRequest()).bots
    if as_json:
        print_json([*found])
    elif found:
        headings = ("Bot", "Pool", ">Version", "Status", ">Round trip", ">Mean move", ">Slowest")
        print_table("Your bots", headings, map(_row, found))
        print_untrusted(*(f"{bot.name}: {_explained(bot)}" for bot in found))
    else:
        print("You have no bots yet. Enter one with: arena submit NAME --game GAME")


def _state_command(command: str, state: str, about: str) -> None:
    @app.command(command, help=about, epilog=f"Example: arena {command} first")
    def change(name: Name, *, pool: AnyPool, target: OnServer, as_json: Json = False) -> None:
        _update(name, pool, target, as_json, state=state)


_state_command("pause", "paused", "Take a bot off the ladder for now. It still plays tournaments.")
_state_command("resume", "active", "Put a paused or retired bot back on the ladder.")
_state_command("retire", "retired", "Take a bot off the leaderboard. Its results and name stay.")


@app.command(epilog='Example: arena describe first "Plays its lowest card"')
def describe(
    name: Name,
    text: Annotated[str, Argument(metavar="TEXT", help="Up to 500 characters.")],
    *,
    pool: AnyPool,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Change what a bot's page says about it."""
    _update(name, pool, target, as_json, description=text)


@app.command(epilog="Example: arena rollback first")
def rollback(
    name: Name,
    to: Annotated[
        int | None,
        Option(metavar="N", min=1, max=2**31, help="Default: the last earlier one that passed."),
    ] = None,
    *,
    pool: AnyPool,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Bring back an earlier version of a bot. It carries on from the rating that is listed now."""
    from arena.client.logins import prefer
    from arena.v1.accounts_pb2 import RollBackRequest

    request = RollBackRequest(pool=pool, bot=name, version=to)
    with target.connect("owner") as client:
        bot = client.accounts.RollBack(request).bot
    saved = prefer(client.address, bot.name, bot.pool, bot.version)
    if as_json:
        print_json(bot)
        return
    print(f"{quote(bot.name)} is back at version {bot.version}, whose token works again.")
    print_untrusted(f"It is {_status(bot)}. {_explained(bot)}")
    if not (saved or bot.online):
        print("That token is not saved here. If you have lost it, `arena rotate` makes another.")


@app.command(epilog="Example: arena rotate first")
def rotate(
    name: Annotated[
        str, Argument(metavar="[NAME]", help="A bot. Without it, your own token is replaced.")
    ] = "",
    version: Annotated[
        int | None, Option(metavar="N", min=1, max=2**31, help="Default: each that can play.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask, even if the bot is playing.")] = False,
    *,
    pool: AnyPool,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Replace your token, or a bot's. The old one stops working at once."""
    from arena.client.logins import Holder, save
    from arena.protocol.network.web import is_url
    from arena.sdk.webhooks.signing import secret_of, secret_setting
    from arena.v1.accounts_pb2 import (
        GetArenaRequest,
        ListBotsRequest,
        RotateTokenRequest,
        VersionToken,
    )

    with target.connect("owner") as client:
        stub = client.accounts
        owner = stub.GetArena(GetArenaRequest()).caller
        request = RotateTokenRequest(pool=pool, bot=name, version=version)
        if name and not yes:
            _warn_if_playing(stub.ListBots(ListBotsRequest()).bots, request)
        reply, whose = stub.RotateToken(request), name or owner
    holder, shown, lines = Holder.BOT if name else Holder.OWNER, [], list[str]()
    for new in reply.tokens or [VersionToken(token=reply.token)]:
        remember(
            partial(save, client.address, holder, new.token, whose, reply.pool, owner, new.version)
        )
        secret = {"webhook_secret": secret_of(new.token)} if is_url(new.endpoint) else {}
        shown.append({"version": new.version, "token": new.token, **secret})
        which = f"version {new.version} of " if name else ""
        lines += f"The new token of {which}{quote(whose)}, which is shown only once:", ""
        lines += f"  {new.token}", ""
        if secret:
            lines.append(f"Set this variable on its host:\n\n  {secret_setting(new.token)}\n")
        elif name:
            lines.append("If it was running, start it again.\n")
    value = {"token": reply.token, **secret} | ({"tokens": shown} if name else {})
    print_result(as_json, value, "\n".join(lines).rstrip())


@app.command(epilog="Example: arena incidents first")
def incidents(
    name: Name,
    limit: Annotated[int, Option(metavar="N", min=1, max=10_000, help="How many to show.")] = 20,
    *,
    pool: AnyPool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """List a bot's illegal moves, timeouts, errors and lost connections, newest first."""
    from arena.client.arena_client import paged
    from arena.v1.accounts_pb2 import ListIncidentsRequest

    request = ListIncidentsRequest(pool=pool, bot=name)
    with target.connect() as client:
        found = list(islice(paged(client.accounts.ListIncidents, request, "incidents"), limit))
    if as_json:
        print_json(found)
        return
    for each in found:
        deal = f", deal {each.deal + 1}" if each.HasField("deal") else ""
        move = f", move {each.at_move + 1}" if each.HasField("at_move") else ""
        match = f", match {each.match_id}" if each.match_id else deal and ", a private match"
        where = f"version {each.version}{match}{deal}{move}"
        print_untrusted(f"{local_time(each.time)}  {each.kind}: {where}", f"  {each.detail}")
    if not found:
        print(f"Nothing has gone wrong for {quote(name)}.")


def _update(
    name: str,
    pool: str,
    target: Target,
    as_json: bool,
    state: str = "unspecified",
    description: str | None = None,
) -> None:
    from arena.v1.accounts_pb2 import BotState, UpdateBotRequest

    request = UpdateBotRequest(
        pool=pool,
        bot=name,
        state=BotState.Value(f"BOT_STATE_{state.upper()}"),
        description=description,
    )
    with target.connect() as client:
        bot = client.accounts.UpdateBot(request).bot
    news = f"is {state}" if description is None else "has its new description"
    print_result(as_json, bot, f"{quote(bot.name)} in {printable(bot.pool, 60)} {news}.")


def _warn_if_playing(own: Iterable["OwnBot"], request: "RotateTokenRequest") -> None:
    """At a terminal it also asks. A script goes on, since it may be shutting out a thief."""
    from arena.competition.names import name_key
    from arena.files.toml import plain_key

    for bot in own:
        if name_key(bot.name) != name_key(request.bot):
            continue
        if request.pool and plain_key(request.pool) != plain_key(bot.pool):
            continue
        meant = [request.version] if request.version else bot.versions_in_use
        # Only the latest version's matches are known, so any other that is in use may have some.
        if playing := [
            n for n in meant if n in bot.versions_in_use and (n != bot.version or bot.open_matches)
        ]:
            say(
                f"Warning: {quote(bot.name)} may be playing as version {listed(playing)}. A new"
                " token cuts it off, and it forfeits its open matches unless it is back with that"
                " token in time. To avoid that, stop it first with one Ctrl-C."
            )
            if sys.stdin.isatty():
                confirm("Replace the token now?", abort=True, err=True)


def _status(bot: "OwnBot") -> str:
    from arena.protocol.statuses import status_words

    until = f" until {local_time(bot.status_ends_at)}" if bot.HasField("status_ends_at") else ""
    return status_words(bot.status) + until


def _explained(bot: "OwnBot") -> str:
    declined = f"It has declined {counted(bot.declines, 'offer')}." if bot.declines else ""
    return " ".join(filter(None, (bot.status_detail, declined, bot.notice)))


def _row(bot: "OwnBot") -> tuple[object, ...]:
    version = str(bot.version)
    if bot.current_version not in (0, bot.version):
        version = f"{bot.current_version}, next {bot.version}"
    times = (
        f"{getattr(bot, field):,.0f} ms" if bot.HasField(field) else "–"
        for field in ("round_trip_ms", "mean_move_ms", "slowest_move_ms")
    )
    return bot.name, bot.pool, version, _status(bot), *times
