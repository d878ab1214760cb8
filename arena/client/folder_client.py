"""The client that `--data` means."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from arena.client.arena_client import ArenaClient
from arena.queries.callers import ORGANISER
from arena.queries.reader import Reader
from arena.queries.replies import READS
from arena.settings.config import Config
from arena.storage.accounts.admin_token import arena_in
from arena.storage.store import open_reader


class FolderClient(ArenaClient):
    """Reads the folder itself, as the organiser. Other calls need the arena that runs on it."""

    def __init__(self, folder: Path, token: str | None) -> None:
        self._folder, self._token = folder, token
        self._running: ArenaClient | None = None
        self._make_stubs()

    def close(self) -> None:
        if self._running:
            self._running.close()

    def unary_unary(self, path: str, **codecs: Any) -> Callable[..., Any]:
        def call(request: object, **options: Any) -> Any:
            if not (read := READS.get(path.rpartition("/")[2])):
                return self._arena().unary_unary(path, **codecs)(request, **options)
            with open_reader(self._folder) as db, db.atomic():
                return read[1](Reader(db, Config.of_folder(self._folder), ORGANISER), request)

        return call

    def unary_stream(self, path: str, **codecs: Any) -> Callable[..., Iterator[Any]]:
        return lambda request, **more: self._arena().unary_stream(path, **codecs)(request, **more)

    def _arena(self) -> ArenaClient:
        if not self._running:
            address, admin_token = arena_in(self._folder)
            self._running = ArenaClient(address, self._token or admin_token)
            self.address = address
        return self._running
