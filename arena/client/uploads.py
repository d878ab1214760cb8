"""Sends code to an arena, and fetches it back, a piece at a time."""

from collections.abc import Iterator
from functools import partial

from arena.client.arena_client import ArenaClient
from arena.v1 import uploads_pb2 as pb
from arena.v1.accounts_pb2 import SubmitRequest, SubmitResponse

_PIECE = 64 * 1024


def send(client: ArenaClient, asked: SubmitRequest, file_name: str, data: bytes) -> SubmitResponse:
    first = partial(pb.UploadRequest, submit=asked, file_name=file_name, size=len(data))

    def requests() -> Iterator[pb.UploadRequest]:
        yield first()
        for start in range(0, len(data), _PIECE):
            yield pb.UploadRequest(data=data[start : start + _PIECE])

    client.uploads.Upload(iter([first(dry_run=True)]))
    return client.uploads.Upload(requests()).submitted


def fetch(
    client: ArenaClient, pool: str, bot: str, version: int = 0
) -> tuple[pb.GetUploadResponse, bytes]:
    """With no version, it is the latest upload."""
    about = client.uploads.GetUpload(pb.GetUploadRequest(pool=pool, bot=bot, version=version))
    asked, data = pb.GetCodeRequest(pool=pool, bot=bot, version=about.version), bytearray()
    while len(data) < about.size:
        data += client.uploads.GetCode(asked).data
        asked.offset = len(data)
    return about, bytes(data)
