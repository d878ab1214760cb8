"""Where a command about ratings reads them: a data folder, or a running arena."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from arena.client.arena_client import ArenaClient
from arena.client.target import connect, from_proto
from arena.queries.lookups import named_bot, readable_pool
from arena.settings.config import Config
from arena.storage.matches import head_to_head
from arena.storage.matches.head_to_head import HeadToHead
from arena.storage.ratings import history, rebuilds, seasons
from arena.storage.ratings.history import History, Point
from arena.storage.ratings.leaderboard import Row, leaderboard
from arena.storage.ratings.seasons import Season
from arena.storage.store import open_reader
from arena.v1 import rankings_pb2 as pb
from arena.v1.rankings_pb2_grpc import RankingServiceStub
from engine import InputError


class FolderRatings:
    """One pool in a data folder. Whoever can read the folder sees private matches too."""

    def __init__(self, db: Database, pool: str) -> None:
        self._db, self._pool = db, pool

    def leaderboard(self, season: int | None) -> tuple[list[Row], bool]:
        """The rows, and whether a rebuild is about to replace them."""
        db, pool = self._db, self._pool
        rows = seasons.final_leaderboard(db, pool, season) if season else leaderboard(db, pool)
        return rows, rebuilds.is_pending(db, pool)

    def seasons(self) -> list[Season]:
        return seasons.closed(self._db, self._pool)

    def head_to_head(self, bot: str, other: str) -> HeadToHead:
        one, two = (named_bot(self._db, self._pool, name, organiser=True) for name in (bot, other))
        return head_to_head.head_to_head(self._db, one, two, private_too=True)

    def history(self, bot: str, version: int | None, points: int) -> list[History]:
        named = named_bot(self._db, self._pool, bot, organiser=True)
        return history.bot_history(self._db, named, version, points)


class ServerRatings:
    """The same, from a running arena."""

    def __init__(self, client: ArenaClient, pool: str) -> None:
        self._call, self._stub, self._pool = client.call, RankingServiceStub(client.channel), pool

    def leaderboard(self, season: int | None) -> tuple[list[Row], bool]:
        request = pb.GetLeaderboardRequest(pool=self._pool, season=season or 0)
        reply = self._call(self._stub.GetLeaderboard, request)
        return [from_proto(Row, row) for row in reply.rows], reply.rebuilding

    def seasons(self) -> list[Season]:
        reply = self._call(self._stub.ListSeasons, pb.ListSeasonsRequest(pool=self._pool))
        return [from_proto(Season, season) for season in reply.seasons]

    def head_to_head(self, bot: str, other: str) -> HeadToHead:
        request = pb.GetHeadToHeadRequest(pool=self._pool, bot=bot, other=other)
        return from_proto(HeadToHead, self._call(self._stub.GetHeadToHead, request).head_to_head)

    def history(self, bot: str, version: int | None, points: int) -> list[History]:
        request = pb.GetRatingHistoryRequest(
            pool=self._pool, bot=bot, version=version or 0, points=points
        )
        return [
            History(own.version, [from_proto(Point, point) for point in own.points])
            for own in self._call(self._stub.GetRatingHistory, request).versions
        ]


@contextmanager
def open_ratings(
    pool: str, data: Path | None, server: str | None, token: str | None, ca: Path | None
) -> Iterator[FolderRatings | ServerRatings]:
    """The ratings that `--data` or `--server` means."""
    if data and server:
        raise InputError("give --data or --server, not both")
    if data:
        with open_reader(data) as db, db.atomic():
            yield FolderRatings(db, readable_pool(db, Config.of_folder(data), pool))
    else:
        with connect(server, token, ca) as client:
            yield ServerRatings(client, pool)
