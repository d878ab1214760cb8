"""The services as `--data` reaches them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc

from arena.protocol.network.channels import Address, bearer
from arena.queries.reader import ORGANISER, Reader
from arena.queries.replies import READS
from arena.settings.config import Config
from arena.storage.accounts.admin_token import arena_in
from arena.storage.store import open_reader


class FolderChannel:
    """Stands in for a gRPC channel. It reads the folder itself, as the organiser.

    Other calls go to the arena that runs on it, with the admin token unless they carry another.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened = ExitStack()

    @property
    def address(self) -> Address:
        return self._running[0]

    def close(self) -> None:
        self._opened.close()

    def unary_unary(self, path: str, **codecs: Any) -> Callable[..., Any]:
        if (name := path.rpartition("/")[2]) not in READS:
            return self._signed(self._channel.unary_unary(path, **codecs))
        _, reply = READS[name]

        def read(request: object, **_: object) -> Any:
            with self._reader.db.atomic():
                return reply(self._reader, request)

        return read

    def unary_stream(self, path: str, **codecs: Any) -> Callable[..., Iterator[Any]]:
        return self._signed(self._channel.unary_stream(path, **codecs))

    def _signed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(request: object, metadata: Any, timeout: float | None) -> Any:
            return method(request, metadata=metadata or bearer(self._running[1]), timeout=timeout)

        return call

    @cached_property
    def _reader(self) -> Reader:
        db = self._opened.enter_context(open_reader(self._folder))
        return Reader(db, Config.of_folder(self._folder, only_to_read=True), ORGANISER)

    @cached_property
    def _running(self) -> tuple[Address, str]:
        """The arena's address and admin token."""
        return arena_in(self._folder)

    @cached_property
    def _channel(self) -> grpc.Channel:
        return self._opened.enter_context(self.address.channel())
