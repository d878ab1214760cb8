"""Looking after your bots: list, pause, resume, retire, describe, rotate, incidents, challenge."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from arena.cli.options import Ca, GameName, Json, PoolName, Server, Token
from arena.cli.output import local_time, print_json, print_table, say
from engine.errors import printable, quote

if TYPE_CHECKING:
    from arena.v1.accounts_pb2 import OwnBot

app = Typer()

Name = Annotated[str, Argument(metavar="NAME", help="One of your bots.")]


@app.command(epilog="Example: arena bots")
def bots(server: Server = None, token: Token = None, ca: Ca = None, as_json: Json = False) -> None:
    """List your bots, with their round trip to the arena and the time that their moves take."""
    from arena.cli.remote import as_json_value, connect_as_owner
    from arena.v1.accounts_pb2 import ListBotsRequest
    from arena.v1.accounts_pb2_grpc import AccountServiceStub

    with connect_as_owner(server, token, ca) as client:
        found = client.call(AccountServiceStub(client.channel).ListBots, ListBotsRequest()).bots
    if as_json:
        print_json([as_json_value(bot) for bot in found])
    elif found:
        headings = ("Bot", "Pool", ">Version", "Status", ">Round trip", ">Mean move", ">Slowest")
        print_table("Your bots", headings, map(_row, found))
        for bot in found:
            if bot.notice:
                print(printable(f"{bot.name}: {bot.notice}", 1_000))
    else:
        print("You have no bots yet. Enter one with: arena submit NAME --game GAME")


def _state_command(command: str, state: str, about: str) -> None:
    @app.command(command, help=about, epilog=f"Example: arena {command} first")
    def change(
        name: Name,
        game: GameName = None,
        pool: PoolName = None,
        server: Server = None,
        token: Token = None,
        ca: Ca = None,
        as_json: Json = False,
    ) -> None:
        _update(name, pool or game, server, token, ca, as_json, state=state)


_state_command("pause", "paused", "Take a bot off the ladder for now. It still plays tournaments.")
_state_command("resume", "active", "Put a paused or retired bot back on the ladder.")
_state_command("retire", "retired", "Take a bot off the leaderboard. Its results and name stay.")


@app.command(epilog='Example: arena describe first "Plays its lowest card"')
def describe(
    name: Name,
    text: Annotated[str, Argument(metavar="TEXT", help="Up to 500 characters.")],
    game: GameName = None,
    pool: PoolName = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Change what a bot's page says about it."""
    _update(name, pool or game, server, token, ca, as_json, description=text)


@app.command(epilog="Example: arena rotate first")
def rotate(
    name: Annotated[
        str, Argument(metavar="[NAME]", help="A bot. Without it, your own token is replaced.")
    ] = "",
    game: GameName = None,
    pool: PoolName = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Replace your token, or a bot's. The old one stops working at once."""
    from arena.cli.logins import Holder, remember
    from arena.cli.remote import connect_as_owner
    from arena.v1.accounts_pb2 import GetArenaRequest, RotateTokenRequest
    from arena.v1.accounts_pb2_grpc import AccountServiceStub

    with connect_as_owner(server, token, ca) as client:
        stub = AccountServiceStub(client.channel)
        whose = name or client.call(stub.GetArena, GetArenaRequest()).caller
        reply = client.call(stub.RotateToken, RotateTokenRequest(pool=pool or game or "", bot=name))
    remember(client.address, Holder.BOT if name else Holder.OWNER, reply.token, whose, reply.pool)
    if as_json:
        print_json({"token": reply.token})
        return
    print(f"The new token of {quote(whose)}, which is shown only once:\n\n  {reply.token}")
    if name:
        print("\nIf the bot was running, start it again.")


@app.command(epilog="Example: arena incidents first")
def incidents(
    name: Name,
    game: GameName = None,
    pool: PoolName = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=10_000, help="How many to show.")] = 20,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """List a bot's illegal moves, timeouts, errors and lost connections, newest first."""
    from arena.cli.remote import as_json_value, connect
    from arena.v1.accounts_pb2 import ListIncidentsRequest
    from arena.v1.accounts_pb2_grpc import AccountServiceStub

    request = ListIncidentsRequest(pool=pool or game or "", bot=name)
    with connect(server, token, ca) as client:
        method = AccountServiceStub(client.channel).ListIncidents
        found = list(islice(client.paged(method, request, "incidents"), limit))
    if as_json:
        print_json([as_json_value(incident) for incident in found])
        return
    for each in found:
        deal = f", deal {each.deal + 1}" if each.HasField("deal") else ""
        where = f"version {each.version}, match {each.match_id}{deal}"
        print(printable(f"{local_time(each.time)}  {each.kind}: {where}", 200))
        print(f"  {printable(each.detail, 1_000)}")
    if not found:
        print(f"Nothing has gone wrong for {quote(name)}.")


@app.command(epilog="Example: arena challenge first counter")
def challenge(
    name: Name,
    opponents: Annotated[
        list[str] | None, Argument(metavar="[OPPONENT]...", help="Bots of the same pool.")
    ] = None,
    game: GameName = None,
    pool: PoolName = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Play one unrated match against bots that are online. House bots fill the other seats."""
    from arena.cli.remote import as_json_value, connect_as_owner
    from arena.v1.accounts_pb2 import ChallengeRequest
    from arena.v1.accounts_pb2_grpc import AccountServiceStub

    request = ChallengeRequest(pool=pool or game or "", bot=name, opponents=opponents)
    with connect_as_owner(server, token, ca) as client:
        say("Waiting for the match. Ctrl-C calls it off.")
        reply = client.call(AccountServiceStub(client.channel).Challenge, request, timeout=None)
    if as_json:
        print_json({"id": reply.match_id, "entrants": [as_json_value(s) for s in reply.scores]})
        return
    scores = sorted(reply.scores, key=lambda score: score.place)
    print_table(
        f"Match {reply.match_id}, unrated",
        (">Place", "Bot", ">Points", ">Forfeits"),
        [(score.place, score.bot, f"{score.points:g}", score.forfeits) for score in scores],
    )


def _update(
    name: str,
    pool: str | None,
    server: str | None,
    token: str | None,
    ca: Path | None,
    as_json: bool,
    state: str = "unspecified",
    description: str | None = None,
) -> None:
    from arena.cli.remote import as_json_value, connect
    from arena.v1.accounts_pb2 import BotState, UpdateBotRequest
    from arena.v1.accounts_pb2_grpc import AccountServiceStub

    request = UpdateBotRequest(
        pool=pool or "",
        bot=name,
        state=BotState.Value(f"BOT_STATE_{state.upper()}"),
        description=description,
    )
    with connect(server, token, ca) as client:
        bot = client.call(AccountServiceStub(client.channel).UpdateBot, request).bot
    if as_json:
        print_json(as_json_value(bot))
    else:
        news = f"is {state}" if description is None else "has its new description"
        print(f"{quote(bot.name)} in {printable(bot.pool, 60)} {news}.")


def _row(bot: "OwnBot") -> tuple[object, ...]:
    from arena.v1.accounts_pb2 import BOT_STATE_PAUSED, BOT_STATE_RETIRED

    status = "playing" if bot.open_matches else "online" if bot.online else "offline"
    if bot.state == BOT_STATE_RETIRED:
        status = "retired"
    elif bot.state == BOT_STATE_PAUSED:
        status += ", paused"
    elif not bot.passed_trial:
        status += ", on trial"
    times = (
        f"{getattr(bot, field):,.0f} ms" if bot.HasField(field) else "–"
        for field in ("round_trip_ms", "mean_move_ms", "slowest_move_ms")
    )
    return bot.name, bot.pool, bot.version, status, *times
