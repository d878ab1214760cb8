"""Where the site's facts come from: the arena's file, read-only, and its referee, over gRPC."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from google.protobuf.message import Message
from sqlite_utils import Database

from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Refusal
from arena.protocol.network.channels import Address
from arena.queries.cache import TtlCache
from arena.queries.reader import PUBLIC, Caller, Reader
from arena.settings.config import Config
from arena.storage.store import open_reader
from arena.v1 import site_pb2 as pb

T = TypeVar("T")

CALL_TIME = 5.0


class Backend:
    """One arena. Any thread may use it."""

    def __init__(
        self, config: Config, folder: Path, address: Address, key: str, for_bots: Address
    ) -> None:
        self.config = config
        self.address = address
        """The referee's. A `Visit` calls it for its visitor."""
        self.key = key
        self.for_bots = for_bots
        """The referee's public port, which may differ from `address` and have TLS."""
        self.recent = TtlCache(1.0)
        """For what many visitors read from the file at once."""
        self.settled = TtlCache(60.0)
        """For what cannot change while its key stays the same."""
        self._folder = folder
        self._idle: SimpleQueue[Database] = SimpleQueue()
        self._client = ArenaClient(address, key)
        self.replies = TtlCache(0.5)
        self.referee, self.operations = self._client.site, self._client.operations

    @contextmanager
    def connection(self, viewer: Caller = PUBLIC) -> Iterator[Reader]:
        """For long reading, which must not hold a snapshot open."""
        try:
            db = self._idle.get_nowait()
        except Empty:
            db = open_reader(self._folder)
        try:
            yield Reader(db, self.config, viewer)
        finally:
            self._idle.put(db)

    @contextmanager
    def reading(self, viewer: Caller = PUBLIC) -> Iterator[Reader]:
        """One snapshot of the file."""
        with self.connection(viewer) as reader, reader.db.atomic():
            yield reader

    def ask(self, method: Callable[..., T], request: object) -> T:
        """Call a method of `referee` or `operations`, as the site. Raises `Refusal`."""
        return method(request, timeout=CALL_TIME)

    def ask_for_all(self, method: Callable[..., T], request: Message) -> T:
        """The same, but all who ask the same thing within half a second share one call."""
        key = request.DESCRIPTOR.full_name, request.SerializeToString()
        return self.replies.get(key, lambda: self.ask(method, request))

    def presence(self, pool: str, bot_id: int = 0) -> pb.GetPresenceResponse:
        """Who is online. If the referee does not answer, the results can still be shown."""
        request = pb.GetPresenceRequest(pool=pool, bot_id=bot_id)
        try:
            return self.ask_for_all(self.referee.GetPresence, request)
        except Refusal:
            return pb.GetPresenceResponse(ladder_stopped="the referee is not answering")

    def close(self) -> None:
        self._client.close()
        while not self._idle.empty():
            self._idle.get().close()
