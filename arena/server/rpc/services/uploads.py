"""Takes an owner's code in, as bytes. What is in them is for a runner to find out."""

import re
import time
from functools import partial
from math import inf
from tempfile import TemporaryFile
from typing import IO

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.servers import Context
from arena.queries.lookups import find_own_bot
from arena.queries.reader import Role
from arena.server.rpc.service import Service, rpc
from arena.server.rpc.submitting import submit
from arena.server.tasks import steady_time, to_its_end
from arena.storage import audit_log
from arena.storage.accounts import deadlines, uploads
from arena.storage.accounts.uploads import Upload
from arena.storage.store import DiskError
from arena.v1 import uploads_pb2 as pb
from engine.text import counted, quote

MOST_MESSAGES = 4_096
NAME_LIMIT = 200
_FILE_NAME = re.compile(r"(?!\.+$)[^/\\\x00-\x1f]+")


class UploadService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["UploadService"]

    @rpc(Role.OWNER)
    async def upload(self, stream: Context) -> None:
        assert self.caller.owner
        arena, owner, first = self.arena, self.caller.owner, await self._next(stream)
        self._check(first)
        arena.quotas.check_upload(arena.store.reader, owner.id, first.size)
        add = partial(submit, arena, self.caller, first.submit)
        with arena.quotas.open_uploads.hold(owner.id):
            await add(lambda: Upload(first.file_name, b""), dry_run=True)
            if first.dry_run:
                return await stream.write(pb.UploadResponse().SerializeToString())
            arena.quotas.uploads.take(owner.id, steady_time())
            with TemporaryFile(dir=arena.store.folder) as file:  # not even a crash leaves it behind
                await self._receive(stream, first, file)
                self.identify(stream)  # its owner may have been banned or erased meanwhile
                reply = await to_its_end(add(lambda: Upload(first.file_name, file.read())))
        return await stream.write(pb.UploadResponse(submitted=reply).SerializeToString())

    @rpc(Role.OWNER | Role.ADMIN)
    async def prune_code(self, request: pb.PruneCodeRequest) -> pb.PruneCodeResponse:
        store, bot = self.arena.store, find_own_bot(self.reader, request.pool, request.bot)
        self.caller.require_own_token()

        def prune(db: Database) -> list[int]:
            due = deadlines.in_force(db, bot.owner).get(bot.pool, inf)
            if self.caller.owner and time.time() > due:
                why = f"the deadline for {bot.pool} has passed, so what was handed in is kept"
                raise Refusal(Reason.WRONG_STATE, f"{why}; the organiser can prune it")
            if numbers := uploads.prune(db, bot.bot_id):
                what = counted(len(numbers), "version")
                audit_log.record(db, "prune", f"{bot.bot} in {bot.pool}", what)
            return numbers

        return pb.PruneCodeResponse(
            versions=await store.write(prune),
            stored=uploads.stored_bytes(store.reader, bot.owner.id),
            limit=self.arena.config.limits.stored_mb_an_owner << 20,
        )

    def _check(self, first: pb.UploadRequest) -> None:
        if not self.arena.takes_uploads:
            raise Refusal(
                Reason.WRONG_STATE,
                "this arena takes no uploads; its organiser turns them on with `arena serve"
                " --run-uploads`, or with `arena admin staff add NAME --role runner`",
            )
        if len(first.file_name.encode()) > NAME_LIMIT or not _FILE_NAME.fullmatch(first.file_name):
            why = f"{quote(first.file_name)} is not a file's name of up to {NAME_LIMIT} bytes"
            raise Refusal(Reason.BAD_REQUEST, why)
        if not first.size:
            raise Refusal(Reason.BAD_REQUEST, f"{quote(first.file_name)} is empty")

    async def _receive(self, stream: Context, first: pb.UploadRequest, file: IO[bytes]) -> None:
        """It leaves the file at its start."""
        for number in range(MOST_MESSAGES):
            data = (await self._next(stream) if number else first).data
            if file.tell() + len(data) > first.size:
                raise Refusal(Reason.BAD_REQUEST, f"more than the stated {first.size:,} bytes came")
            try:
                file.write(data)
                if file.tell() == first.size:
                    file.seek(0)
                    return
            except OSError as error:
                raise DiskError(f"the disk is full or failing ({error.strerror})") from None
        raise Refusal(Reason.LIMIT_REACHED, f"the limit is {MOST_MESSAGES:,} messages an upload")

    async def _next(self, stream: Context) -> pb.UploadRequest:
        request = await self.next_request(self.descriptor.methods_by_name["Upload"], stream)
        if not isinstance(request, pb.UploadRequest):
            raise Refusal(Reason.BAD_REQUEST, "the upload was broken off, and nothing is kept")
        return request
