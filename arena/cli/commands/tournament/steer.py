"""Changing a tournament: who is in it, whether it plays, and which results stand."""

from typing import Annotated

from typer import Argument, Option

from arena.cli.support.option_groups import Anywhere, Commands, OnServer
from arena.cli.support.options import Json, TournamentName
from arena.cli.support.output import print_json
from engine.text import listed, quote

app = Commands()

Bot = Annotated[str, Argument(metavar="BOT", help="The bot's name.")]
Reason = Annotated[str, Option(metavar="TEXT", help="For the organiser's log.")]

_ON_A_SERVER = "--server localhost:50051 --token T"
_ORDERS = {
    "start": "Close sign-up, pin versions and make the draw, now.",
    "pause": "Let the open matches finish, and start no more.",
    "resume": "Go on with a paused tournament.",
    "cancel": "End a tournament for good. Its results so far stay readable.",
}


def _add_order(order: str, help: str) -> None:
    @app.command(order, help=help, epilog=f"Example: arena tournament {order} Cup {_ON_A_SERVER}")
    def steer(
        name: TournamentName, reason: Reason = "", *, target: Anywhere, as_json: Json = False
    ) -> None:
        from arena.cli.commands.tournament.printing import print_state
        from arena.lab.arenas import organising

        with organising.running_arena(target) as client:
            print_state(organising.steer(client, name, order, reason), as_json)


for _order in _ORDERS.items():
    _add_order(*_order)


@app.command(epilog=f"Example: arena tournament sign-up Cup first {_ON_A_SERVER}")
def sign_up(name: TournamentName, bot: Bot, *, target: OnServer, as_json: Json = False) -> None:
    """Enter one of your submitted bots, with your owner's token."""
    from arena.cli.commands.tournament.printing import print_state
    from arena.v1.tournaments_pb2 import SignUpRequest

    request = SignUpRequest(tournament=name, bot=bot)
    with target.connect("owner") as client:
        reply = client.tournaments.SignUp(request)
    print_state(reply.tournament, as_json, f"Signed up {quote(bot)}. Have it online at the start.")


@app.command(epilog=f"Example: arena tournament admit Cup latecomer {_ON_A_SERVER}")
def admit(
    name: TournamentName, bot: Bot, reason: Reason = "", *, target: Anywhere, as_json: Json = False
) -> None:
    """Add a submitted bot, even late if the format allows.

    To add a local entrant, put it in the file and use `run` again.
    """
    from arena.cli.commands.tournament.printing import print_state
    from arena.lab.arenas.organising import running_arena
    from arena.v1.tournaments_pb2 import AdmitEntrantRequest

    request = AdmitEntrantRequest(tournament=name, bot=bot, reason=reason)
    with running_arena(target) as client:
        reply = client.tournaments.AdmitEntrant(request)
    print_state(reply.tournament, as_json, f"Admitted {quote(bot)}.")


@app.command(epilog="Example: arena tournament withdraw Cup careful --data arena-data")
def withdraw(
    name: TournamentName, bot: Bot, reason: Reason = "", *, target: Anywhere, as_json: Json = False
) -> None:
    """Take an entrant out. Its results stand, and it forfeits its other matches.

    While sign-up is open, an owner can withdraw their own bot.
    """
    from arena.cli.commands.tournament.printing import print_state
    from arena.lab.arenas.organising import running_arena
    from arena.v1.tournaments_pb2 import WithdrawEntrantRequest

    request = WithdrawEntrantRequest(tournament=name, bot=bot, reason=reason)
    with running_arena(target, "admin", "owner") as client:
        reply = client.tournaments.WithdrawEntrant(request)
    print_state(reply.tournament, as_json, f"Withdrew {quote(bot)}.")


@app.command(
    epilog='Example: arena tournament replay Cup r2-t5 --reason "power cut" --data arena-data'
)
def replay(
    name: TournamentName,
    fixture: Annotated[
        str, Argument(metavar="MATCH", help="A key or a match id, from `standings --fixtures`.")
    ],
    reason: Reason,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Void a disputed match, and have it played again with new cards."""
    from arena.cli.commands.tournament.printing import print_state
    from arena.lab.arenas.organising import running_arena
    from arena.v1.tournaments_pb2 import ReplayFixtureRequest

    request = ReplayFixtureRequest(tournament=name, fixture=fixture, reason=reason)
    with running_arena(target, then_rebuild=True) as client:
        reply = client.tournaments.ReplayFixture(request)
    if as_json:
        print_json(reply)
        return
    news = f"{quote(fixture)} will be played again"
    if reply.discarded:
        news += f", and so will what rested on it: {listed(reply.discarded, 'and')}"
    news += ". Local entrants play only under `arena tournament run`."
    print_state(reply.tournament, False, news)
