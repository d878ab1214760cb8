"""Where tournaments are made, steered, entered and followed."""

import asyncio
from collections.abc import AsyncIterator

from arena.competition.formats.previews import chance_of_best
from arena.competition.formats.tournament import Order, Tournament
from arena.queries.lookups import find_own_bot, find_tournament
from arena.queries.messages import as_message
from arena.queries.reader import Role
from arena.queries.tournaments import FixtureRow
from arena.server.rpc.service import Service, rpc
from arena.server.rpc.submitting import log_change
from arena.settings.drafts import Draft, settings_from_json
from arena.storage.tournaments import summary_of, unfinished
from arena.v1 import tournaments_pb2 as pb
from engine import InputError

_POLL_INTERVAL = 0.2
"""Seconds between looks at a tournament that someone is following."""
_ORDERS = {pb.Steer.Value(f"STEER_{order.name}"): order for order in Order}


class TournamentService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["TournamentService"]

    @rpc(Role.READER)
    async def watch_tournament(
        self, request: pb.WatchTournamentRequest
    ) -> AsyncIterator[pb.WatchTournamentResponse]:
        async for progress in self._follow(self._id(request.tournament)):
            yield pb.WatchTournamentResponse(progress=progress)

    @rpc(Role.OWNER)
    async def sign_up(self, request: pb.SignUpRequest) -> pb.SignUpResponse:
        assert self.caller.owner
        id = self._id(request.tournament)
        await self.arena.tournaments.sign_up(id, self.caller.owner, request.bot)
        brief = self._brief(id)
        bot = find_own_bot(self.reader, brief.pool, request.bot)
        await self.arena.store.write(log_change, self.caller, "sign-up", bot, f"for {brief.name}")
        return pb.SignUpResponse(tournament=brief)

    @rpc(Role.OWNER | Role.ADMIN)
    async def withdraw_entrant(
        self, request: pb.WithdrawEntrantRequest
    ) -> pb.WithdrawEntrantResponse:
        id = self._id(request.tournament)
        self.caller.require_own_token()  # the draw may be made before anyone notices
        await self.arena.tournaments.withdraw(id, request.bot, self.caller.owner, request.reason)
        return pb.WithdrawEntrantResponse(tournament=self._brief(id))

    @rpc(Role.ADMIN)
    async def preview_tournament(
        self, request: pb.PreviewTournamentRequest
    ) -> pb.PreviewTournamentResponse:
        draft = Draft.of(settings_from_json(request.settings_json), self.arena.config)
        if request.check_entrants:
            await self.arena.tournaments.check(draft, request.sources, request.must_be_new)
        return await asyncio.to_thread(_previewed, draft, request.entrants)

    @rpc(Role.ADMIN)
    async def create_tournament(
        self, request: pb.CreateTournamentRequest
    ) -> pb.CreateTournamentResponse:
        settings = settings_from_json(request.settings_json)
        id = await self.arena.tournaments.create(settings, request.sources, request.or_continue)
        return pb.CreateTournamentResponse(tournament=self._brief(id))

    @rpc(Role.ADMIN)
    async def steer_tournament(
        self, request: pb.SteerTournamentRequest
    ) -> pb.SteerTournamentResponse:
        id = self._id(request.tournament)
        if request.steer not in _ORDERS:
            raise InputError("steer is not set; choose start, pause, resume or cancel")
        await self.arena.tournaments.steer(id, _ORDERS[request.steer], request.reason)
        return pb.SteerTournamentResponse(tournament=self._brief(id))

    @rpc(Role.ADMIN)
    async def admit_entrant(self, request: pb.AdmitEntrantRequest) -> pb.AdmitEntrantResponse:
        id = self._id(request.tournament)
        await self.arena.tournaments.admit(id, request.bot, request.reason)
        return pb.AdmitEntrantResponse(tournament=self._brief(id))

    @rpc(Role.STAFF)
    async def replay_fixture(self, request: pb.ReplayFixtureRequest) -> pb.ReplayFixtureResponse:
        id = self._id(request.tournament)
        done = await self.arena.tournaments.replay(
            id, lambda plan: plan.add(request.fixture), request.reason, self.caller.is_organiser
        )
        return pb.ReplayFixtureResponse(tournament=self._brief(id), discarded=done.discarded)

    @rpc(Role.STAFF)
    async def replay_missed(self, request: pb.ReplayMissedRequest) -> pb.ReplayMissedResponse:
        reader, reply = self.reader, pb.ReplayMissedResponse()
        may_discard = self.caller.is_organiser
        named = [find_tournament(reader, request.tournament)] if request.tournament else []
        bot = find_own_bot(reader, named[0].pool if named else request.pool, request.bot)
        for summary in named or [summary_of(reader.db, id) for id in unfinished(reader.db)]:
            if summary.pool != bot.pool:
                continue
            done = await self.arena.tournaments.replay(
                summary.id, lambda plan: plan.add_missed(bot.bot), request.reason, may_discard
            )
            if done.keys or done.left:
                reply.replays.add(
                    tournament=summary.name,
                    fixtures=done.keys,
                    discarded=done.discarded,
                    left=done.left,
                )
        return reply

    @rpc(Role.ADMIN)
    async def host_tournament(
        self, request: pb.HostTournamentRequest
    ) -> AsyncIterator[pb.HostTournamentResponse]:
        id = self._id(request.tournament)
        hosting = self.arena.tournaments.hosting(id, request.sources, request.matches_at_once)
        async with hosting as tokens:
            async for progress in self._follow(id):
                yield pb.HostTournamentResponse(tokens=tokens, progress=progress)
                tokens = {}

    @rpc(Role.ADMIN)
    async def report_exit(self, request: pb.ReportExitRequest) -> pb.ReportExitResponse:
        id = self._id(request.tournament)
        self.arena.tournaments.report_exit(id, request.bot, request.cause)
        return pb.ReportExitResponse()

    async def _follow(self, id: int) -> AsyncIterator[pb.Progress]:
        told = None
        while not (told and told.tournament.HasField("ended_at")):
            await asyncio.sleep(_POLL_INTERVAL if told else 0)
            progress = pb.Progress(tournament=self._brief(id))
            if runner := self.arena.tournaments.runners.get(id):
                waiting_for, players = runner.attendance.waiting_for, runner.attendance.players
                progress.playing.extend(runner.bookings.match_ids())
                progress.waiting_for.extend(waiting_for)
                progress.needs_host = runner.needs_host
                for bot, player in players.items() if self.caller.is_staff else ():
                    if bot in waiting_for and (why := self.arena.fleet.obstacle(player)):
                        progress.stuck[bot] = why
            if progress != told:
                yield (told := progress)

    def _id(self, name: str) -> int:
        return find_tournament(self.reader, name).id

    def _brief(self, id: int) -> pb.Tournament:
        return as_message(pb.Tournament, summary_of(self.arena.store.reader, id))


def _previewed(draft: Draft, field: int) -> pb.PreviewTournamentResponse:
    (entrants, preview), starts_at = draft.preview(field), draft.settings.starts_at
    unplayed, (fewest, most) = Tournament(draft.plan, ()), preview.meetings or (None, None)
    return as_message(
        pb.PreviewTournamentResponse,
        preview,
        terms=draft.terms,
        starts_at=starts_at and starts_at.timestamp(),
        entrants=entrants,
        fewest_meetings=fewest,
        most_meetings=most,
        fixtures=[FixtureRow.of(unplayed, fixture) for fixture in preview.fixtures],
        chance_of_best=chance_of_best(unplayed.plan, entrants),
    )
