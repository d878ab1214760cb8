"""`demo`: the sample bots contest every game, and are ranked."""

import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from arena.cli.commands.organise.serve import ServerOptions, serve_until_stopped
from arena.cli.commands.results.leaderboard import print_leaderboard
from arena.cli.support import interrupts
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import Json
from arena.cli.support.output import log_to_terminal, print_json, progress_bar, say
from arena.lab.arenas.demo import BOTS, begin_championship, demo_config, play_demo
from arena.lab.arenas.local_arena import local_arena
from arena.queries.boards import board
from arena.queries.messages import as_message
from arena.queries.reader import Reader
from arena.server.app import Arena
from arena.server.serving import running
from arena.settings.config import Config
from arena.storage.tournaments import TournamentSummary
from arena.v1.rankings_pb2 import Row
from engine import InputError
from engine.text import counted, listed, shell_word

app = Commands()


@app.command(epilog="Example: arena demo --data demo-data --serve")
def demo(
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the matches here. Default: keep nothing.")
    ] = None,
    serve: Annotated[
        bool,
        Option("--serve", help="Then go on as an arena, with a site, a ladder and a championship."),
    ] = False,
    *,
    server: ServerOptions,
    as_json: Json = False,
) -> None:
    """Have the sample bots play a tournament of each game, and print the rankings."""
    if not serve and (server.host, server.port, server.http_port) != (None, None, None):
        raise InputError("--host, --port and --http-port are for --serve; add that, or remove them")
    with ExitStack() as temporary:
        folder = data or Path(temporary.enter_context(TemporaryDirectory(prefix="arena-")))
        config = server.applied_to(demo_config(Config.of_folder(folder)))
        log_to_terminal()
        interrupts.run(_demo(folder, config, serve, as_json, kept=bool(data)))


async def _demo(folder: Path, config: Config, serve: bool, as_json: bool, kept: bool) -> None:
    async with (running if serve else local_arena)(folder, config) as arena:
        arena.ladder.paused = True
        await _play_and_print(arena, as_json)
        sys.stdout.flush()
        if serve:
            await begin_championship(arena)
            arena.ladder.paused = False
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                await serve_until_stopped(arena, house_bots=False)  # they are running already
        else:
            flag = f" --data {shell_word(str(folder))}" if kept else ""
            say(f"To watch matches and enter a bot of your own: arena demo --serve{flag}")


async def _play_and_print(arena: Arena, as_json: bool) -> None:
    say(f"The sample bots {listed(BOTS, 'and')} play over gRPC, each from its own process.")
    with progress_bar() as bars:
        tasks = {}

        def report(now: TournamentSummary) -> None:
            if now.id not in tasks:
                tasks[now.id] = bars.add_task(now.terms.setup.game.title, total=None)
            bars.update(
                tasks[now.id], completed=now.matches_played, total=now.matches_planned or None
            )

        played = await play_demo(arena, report)
    reader = Reader(arena.store.reader, arena.config)
    boards = {one.pool: board(reader, arena.config.pool(one.pool)).rows for one in played}
    if as_json:
        print_json(boards)
        return
    for one in played:
        size = f"{counted(one.matches_played, 'match')} of {counted(one.terms.deals, 'deal')}"
        print()
        rows = [as_message(Row, row) for row in boards[one.pool]]
        print_leaderboard(f"{one.terms.setup.game.title}, after {size}", rows)
    print("\nA rating is μ − 3σ: a strength that the bot almost surely has.")
