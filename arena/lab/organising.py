"""The organiser's end of a tournament: calls to an arena, and the local entrants' processes.

An arena of one's own is called over gRPC too, so `--data` and `--server` share all of this.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import grpc

from arena.client.arena_client import CALL_TIME
from arena.competition.names import name_key
from arena.files.text import source_name
from arena.lab.local_arena import local_arena, origin_of
from arena.protocol.channels import Address, bearer
from arena.protocol.errors import Refusal
from arena.sdk.bot_process import start_bot, why_ended
from arena.sdk.loading.sources import Form, Source
from arena.server.tasks import Tasks
from arena.settings.config import Config
from arena.settings.drafts import settings_to_json
from arena.settings.samples import sample_names
from arena.settings.tournament_file import TournamentSettings
from arena.storage.accounts.admin_token import ensure_admin_token
from arena.storage.ratings import rebuilds
from arena.v1 import tournaments_pb2 as pb
from arena.v1.tournaments_pb2_grpc import TournamentServiceStub
from engine import InputError
from engine.text import quote

R = TypeVar("R")


class Desk:
    """An arena's `TournamentService`, with a token. A failed call raises `Refusal`."""

    def __init__(self, channel: grpc.aio.Channel, address: Address, token: str | None) -> None:
        self.stub = TournamentServiceStub(channel)
        self._address, self._metadata = address, bearer(token)

    async def call(self, method: Callable[..., Awaitable[R]], request: Any) -> R:
        try:
            return await method(request, metadata=self._metadata, timeout=CALL_TIME)
        except grpc.RpcError as error:
            raise Refusal.from_rpc(error, self._address) from None

    async def create(
        self, settings: TournamentSettings, sources: Mapping[str, Source], or_continue: bool = False
    ) -> pb.Tournament:
        request = pb.CreateTournamentRequest(
            settings_json=settings_to_json(settings),
            sources=_origins(sources),
            or_continue=or_continue,
        )
        return (await self.call(self.stub.CreateTournament, request)).tournament

    async def preview(
        self, settings: TournamentSettings, entrants: int, sources: Mapping[str, Source] | None
    ) -> pb.PreviewTournamentResponse:
        """With `sources`, it also refuses any entrant that running the tournament would."""
        request = pb.PreviewTournamentRequest(
            settings_json=settings_to_json(settings),
            entrants=entrants,
            check_entrants=sources is not None,
            sources=_origins(sources or {}),
        )
        return await self.call(self.stub.PreviewTournament, request)

    async def steer(self, name: str, steer: pb.Steer.ValueType, reason: str = "") -> pb.Tournament:
        request = pb.SteerTournamentRequest(tournament=name, steer=steer, reason=reason)
        return (await self.call(self.stub.SteerTournament, request)).tournament

    async def host(
        self,
        name: str,
        sources: Mapping[str, Source],
        matches_at_once: int,
        on_progress: Callable[[pb.Progress], None],
    ) -> None:
        """Run the local entrants, each in a process of its own, until the tournament has ended."""
        request = pb.HostTournamentRequest(
            tournament=name, sources=_origins(sources), matches_at_once=matches_at_once
        )
        by_key = {name_key(bot): source for bot, source in sources.items()}
        replies, bots = self.stub.HostTournament(request, metadata=self._metadata), Tasks()
        try:
            async for reply in replies:
                for bot, token in reply.tokens.items():
                    bots.start(self._run_bot(name, bot, by_key[name_key(bot)], token))
                on_progress(reply.progress)
        except grpc.RpcError as error:
            raise Refusal.from_rpc(error, self._address) from None
        finally:
            replies.cancel()  # first, so that the arena voids the open matches
            await bots.cancel()

    async def _run_bot(self, tournament: str, bot: str, source: Source, token: str) -> None:
        child = await start_bot(bot, source, self._address, [token])
        try:
            cause = await why_ended(child)
        finally:
            await child.stop()
        with suppress(Refusal):  # the arena then waits for it, as for any absent bot
            request = pb.ReportExitRequest(tournament=tournament, bot=bot, cause=cause)
            await self.call(self.stub.ReportExit, request)


@asynccontextmanager
async def remote_desk(address: Address, token: str | None) -> AsyncIterator[Desk]:
    async with address.aio_channel() as channel:
        yield Desk(channel, address, token)


@asynccontextmanager
async def own_desk(folder: Path | None, config: Config) -> AsyncIterator[Desk]:
    """The desk of an arena that opens on a folder for this block alone, with no house bots."""
    async with local_arena(folder, config.without_house_bots()) as arena:
        token = (await ensure_admin_token(arena.store)).read_text().strip()
        async with remote_desk(arena.local_address, token) as desk:
            yield desk
        for rebuild in rebuilds.pending(arena.store.reader):  # after a rated match is replayed
            await arena.rebuilder.done(rebuild.pool)


def local_sources(settings: TournamentSettings, file: Path) -> dict[str, Source]:
    """What can be started here, by bot name: each `run`, and each sample that is only named."""
    sources = {}
    for entry in (*settings.entrants, *settings.opponents):
        run = entry.run or (entry.bot.casefold() if entry.bot.casefold() in sample_names() else "")
        try:
            if run:
                source = Source.parse(run, file.parent)
                if source.form is Form.FILE:  # a list that was made on Windows works anywhere
                    source = Source.parse(run.replace("\\", "/"), file.parent)
                sources[entry.bot] = source
        except InputError as error:
            raise InputError(
                f"{source_name(file)}: the run of {quote(entry.bot)}: {error}"
            ) from None
    return sources


def _origins(sources: Mapping[str, Source]) -> dict[str, str]:
    return {bot: origin_of(source) for bot, source in sources.items()}
