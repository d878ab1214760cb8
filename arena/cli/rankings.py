"""`leaderboard`: who is best."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Typer

from arena.cli.options import Ca, GameName, Json, MaybeData, PoolName, Server, Token, pool_name
from arena.cli.output import print_json, print_table
from engine import InputError

if TYPE_CHECKING:
    from arena.storage.leaderboard import Row

app = Typer()


@app.command(epilog="Example: arena leaderboard --game GAME --server localhost:50051")
def leaderboard(
    game: GameName = None,
    pool: PoolName = None,
    data: MaybeData = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """List a pool's bots, best first, from a data folder or a running arena."""
    if data and server:
        raise InputError("give --data or --server, not both")
    name = pool_name(game, pool)
    rows = _from_folder(data, name) if data else _from_server(server, token, ca, name)
    if as_json:
        print_json([asdict(row) for row in rows])
    else:
        print_leaderboard(name, rows)


def print_leaderboard(title: str, rows: Sequence["Row"]) -> None:
    if not rows:
        print("No rated match has been played in this pool yet.")
        return
    print_table(
        title,
        (">Rank", "Bot", ">Rating", ">μ", ">σ", ">Matches", ">90% range", ""),
        [
            (
                *(row.rank, row.bot, f"{row.rating:.1f}", f"{row.mu:.1f}", f"{row.sigma:.2f}"),
                f"{row.matches:,}",
                "–".join(map(str, sorted({row.rank_low, row.rank_high}))),
                "provisional" * row.provisional,
            )
            for row in rows
        ],
    )


def _from_folder(folder: Path, pool: str) -> list["Row"]:
    from arena.server.config import Config
    from arena.storage.leaderboard import leaderboard, pool_names
    from arena.storage.store import open_reader

    with open_reader(folder) as db:
        # A pool that the settings no longer have stays readable.
        name = pool if pool in pool_names(db) else Config.of_folder(folder).pool(pool).name
        return leaderboard(db, name)


def _from_server(server: str | None, token: str | None, ca: Path | None, pool: str) -> list["Row"]:
    from arena.cli.remote import connect, from_proto
    from arena.storage.leaderboard import Row
    from arena.v1.rankings_pb2 import GetLeaderboardRequest
    from arena.v1.rankings_pb2_grpc import RankingServiceStub

    with connect(server, token, ca) as client:
        method = RankingServiceStub(client.channel).GetLeaderboard
        rows = client.call(method, GetLeaderboardRequest(pool=pool)).rows
    return [from_proto(Row, row) for row in rows]
