"""Where the site's facts come from: the arena's file, read-only, and its referee, over gRPC."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from time import monotonic
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from google.protobuf.message import Message
from sqlite_utils import Database

from arena.client.arena_client import ArenaClient
from arena.protocol.channels import Address
from arena.protocol.errors import Refusal
from arena.settings.config import Config
from arena.storage.store import open_reader
from arena.v1 import site_pb2 as pb
from arena.v1.site_pb2_grpc import SiteServiceStub

T = TypeVar("T")

CALL_TIME = 5.0


class TtlCache:
    """Answers that are shared for a moment, so that a crowd costs no more than one visitor."""

    _KEPT = 512
    _REST = 2
    """A slow answer is kept this many times as long as it took."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._answers: OrderedDict[Hashable, tuple[float, Any]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """The recent answer for `key`, or else a new one. A `Refusal` is an answer too."""
        answer: T | Refusal
        with self._lock:
            until, answer = self._answers.get(key, (0.0, None))
            if (began := monotonic()) >= until:
                try:
                    answer = work_out()
                except Refusal as refusal:
                    answer = refusal
                kept_for = max(self._seconds, self._REST * (monotonic() - began))
                self._answers[key] = monotonic() + kept_for, answer
                self._answers.move_to_end(key)
                if len(self._answers) > self._KEPT:
                    self._answers.popitem(last=False)
        if isinstance(answer, Refusal):
            raise Refusal(answer.reason, str(answer))
        return answer


class Backend:
    """One arena. Any thread may use it."""

    def __init__(
        self, config: Config, folder: Path, address: Address, key: str, for_bots: Address
    ) -> None:
        self.config = config
        self.address = address
        """The referee's. An `Agent` calls it for a visitor."""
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
        self.referee = SiteServiceStub(self._client.channel)

    @contextmanager
    def connection(self) -> Iterator[Database]:
        """For long reading, which must not hold a snapshot open."""
        try:
            db = self._idle.get_nowait()
        except Empty:
            db = open_reader(self._folder)
        try:
            yield db
        finally:
            self._idle.put(db)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One snapshot of the file."""
        with self.connection() as db, db.atomic():
            yield db

    def ask(self, method: Callable[..., T], request: object) -> T:
        """Call a method of `referee`, as the site. Raises `Refusal`."""
        return self._client.call(method, request, CALL_TIME)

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
        self._client.channel.close()
        while not self._idle.empty():
            self._idle.get().close()


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


TheArena = Annotated[Backend, Depends(_backend)]
"""For a route's parameter."""
