"""Where an organiser acts on ratings: through a running arena, or in a stopped one's folder."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from sqlite_utils import Database

from arena.cli.support import interrupts
from arena.client.arena_client import ArenaClient
from arena.client.target import connect_as_admin, from_proto
from arena.competition.ratings.rater import Rater
from arena.competition.ratings.suspicion import Suspicion
from arena.queries.lookups import readable_pool
from arena.server.ratings.rebuilder import Rebuilder
from arena.settings.config import Config
from arena.storage.matches import voids
from arena.storage.matches.collusion import Habits, Report, collusion_report
from arena.storage.matches.voids import Voided
from arena.storage.ratings import rebuilds, seasons
from arena.storage.ratings.seasons import Season
from arena.storage.store import Store, in_use, open_reader
from arena.v1 import rating_admin_pb2 as pb
from arena.v1.rating_admin_pb2_grpc import RatingAdminServiceStub

T = TypeVar("T")


class FolderDesk:
    """It starts no arena, which would take up any tournament that is under way."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._rater = Rater(config.ratings.system)

    def void(self, match: str, reason: str, wait: bool) -> Voided:
        return self._write(lambda db: voids.void_match(db, match, reason), wait)

    def rebuild(self, pool: str, wait: bool) -> None:
        self._write(lambda db: rebuilds.order(db, self._pool(pool)), wait)

    def close_season(self, pool: str, name: str) -> Season:
        return self._write(lambda db: seasons.close(db, self._rater, self._pool(pool), name), True)

    def collusion(self, pool: str) -> Report:
        return collusion_report(self._store.reader, self._pool(pool))

    def _pool(self, name: str) -> str:
        return readable_pool(self._store.reader, self._config, name)

    def _write(self, change: Callable[[Database], T], wait: bool) -> T:
        async def write() -> T:
            result = await self._store.write(change)
            await self._store.write(rebuilds.use_system, self._rater.system)
            if wait:
                await Rebuilder(self._store, self._rater).catch_up()
            return result

        return interrupts.run(write())


class ServerDesk:
    """The slow calls have no time limit: a rebuild takes as long as its log is."""

    def __init__(self, client: ArenaClient) -> None:
        self._call, self._stub = client.call, RatingAdminServiceStub(client.channel)

    def void(self, match: str, reason: str, wait: bool) -> Voided:
        request = pb.VoidMatchRequest(match_id=match, reason=reason, wait=wait)
        return from_proto(Voided, self._call(self._stub.VoidMatch, request, None))

    def rebuild(self, pool: str, wait: bool) -> None:
        self._call(self._stub.RebuildRatings, pb.RebuildRatingsRequest(pool=pool, wait=wait), None)

    def close_season(self, pool: str, name: str) -> Season:
        request = pb.CloseSeasonRequest(pool=pool, name=name)
        return from_proto(Season, self._call(self._stub.CloseSeason, request).season)

    def collusion(self, pool: str) -> Report:
        request = pb.GetCollusionReportRequest(pool=pool)
        reply = self._call(self._stub.GetCollusionReport, request, None)
        pairs = [from_proto(Suspicion, pair) for pair in reply.pairs]
        return Report(reply.matches, pairs, [from_proto(Habits, one) for one in reply.habits])


@contextmanager
def open_desk(
    data: Path | None, server: str | None, token: str | None, ca: Path | None
) -> Iterator[FolderDesk | ServerDesk]:
    if data and not server:
        open_reader(data).close()  # refuses a folder with no arena data, where Store would make it
        if not in_use(data):
            with closing(Store(data)) as store:
                yield FolderDesk(store, Config.of_folder(data))
            return
    with connect_as_admin(data, server, token, ca) as client:
        yield ServerDesk(client)
