"""`bots` and `incidents`: how your bots are doing."""

from itertools import islice
from typing import Annotated

from typer import Option

from arena.actions.bots import Name
from arena.cli.support.option_groups import AnyPool, Anywhere, Commands, OnServer
from arena.cli.support.options import Json
from arena.cli.support.output import local_time, print_json, print_table, print_untrusted
from arena.client.arena_client import paged
from arena.protocol.statuses import status_words
from arena.v1.accounts_pb2 import ListBotsRequest, ListIncidentsRequest, OwnBot
from engine.text import counted, quote

app = Commands()


@app.command(epilog="Example: arena bots")
def bots(*, target: OnServer, as_json: Json = False) -> None:
    """List your bots: what each is doing or why it is not playing, and how fast it is."""
    with target.connect("owner") as client:
        reply = client.accounts.ListBots(ListBotsRequest())
    if reply.team and not as_json:
        print_untrusted(f"Your team is {quote(reply.team)}: {', '.join(reply.members)}.")
    found = reply.bots
    if as_json:
        print_json([*found])
    elif found:
        headings = ("Bot", "Pool", ">Version", "Status", ">Round trip", ">Mean move", ">Slowest")
        print_table("Your bots", headings, map(_row, found))
        print_untrusted(*(f"{bot.name}: {_explained(bot)}{_made(bot)}" for bot in found))
    else:
        print("You have no bots yet. Enter one with: arena submit NAME --game GAME")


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


def _status(bot: OwnBot) -> str:
    until = f" until {local_time(bot.status_ends_at)}" if bot.HasField("status_ends_at") else ""
    return status_words(bot.status) + until


def _made(bot: OwnBot) -> str:
    makers = [f"v{maker.version} by {maker.name}" for maker in bot.makers if maker.name]
    return f" ({', '.join(makers[-3:])})" if makers else ""


def _explained(bot: OwnBot) -> str:
    declined = f"It has declined {counted(bot.declines, 'offer')}." if bot.declines else ""
    return " ".join(filter(None, (bot.status_detail, declined, bot.notice)))


def _row(bot: OwnBot) -> tuple[object, ...]:
    version = str(bot.version)
    if bot.current_version != bot.version:
        version = f"{bot.current_version}, next {bot.version}"
    times = (
        f"{getattr(bot, field):,.0f} ms" if bot.HasField(field) else "–"
        for field in ("round_trip_ms", "mean_move_ms", "slowest_move_ms")
    )
    return bot.name, bot.pool, version, _status(bot), *times
