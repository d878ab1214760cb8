"""Where owners register, and enter and look after their bots."""

import time
from hmac import compare_digest

from sqlite_utils import Database

from arena.competition.names import check_name, name_key
from arena.protocol.errors import Reason, Refusal
from arena.protocol.wire import terms_to_proto
from arena.queries import bots
from arena.queries.lookups import arena_notice, deadlines_for, find_own_bot
from arena.queries.messages import as_message
from arena.queries.reader import Role
from arena.server.ops.bot_status import status_of
from arena.server.rpc.service import Service, rpc
from arena.server.rpc.submitting import (
    check_is_member,
    check_is_taken,
    description_of,
    log_change,
    submit,
)
from arena.server.sources.challenges import challenger, play_challenge
from arena.server.tasks import steady_time
from arena.settings.config import Registration
from arena.storage import audit_log
from arena.storage.accounts import owners, registry, rests, roster, staff, teams
from arena.storage.accounts.owners import Owner
from arena.storage.accounts.registry import BotState, Version
from arena.storage.matches.incidents import move_times
from arena.v1 import accounts_pb2 as pb
from engine.text import quote

_EARLIER_VERSIONS = 20

_STATES = {pb.BotState.Value(f"BOT_STATE_{state.name}"): state for state in BotState}


class AccountService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["AccountService"]

    @rpc(Role.ANYONE)
    async def get_arena(self, request: pb.GetArenaRequest) -> pb.GetArenaResponse:
        config = self.arena.config
        pools = config.all_pools.values() if self.caller.role in Role.READER else ()
        due = deadlines_for(self.reader)
        return pb.GetArenaResponse(
            name=arena_notice(self.reader).title,
            pools=[
                pb.Pool(
                    name=pool.name,
                    terms=terms_to_proto(pool.terms),
                    uploads_only=pool.uploads_only,
                    deadline=due.get(pool.name),
                )
                for pool in pools
            ],
            registration=pb.Registration.Value(f"REGISTRATION_{config.access.registration.name}"),
            sign_in_required=config.access.sign_in_required,
            ladder_stopped=self.arena.ladder.stopped or "",
            role=getattr(pb, f"ROLE_{self.caller.role.name}", pb.ROLE_UNSPECIFIED),
            caller=self.caller.name,
            takes_uploads=self.arena.takes_uploads,
        )

    @rpc(Role.ANYONE)
    async def register(self, request: pb.RegisterRequest) -> pb.RegisterResponse:
        quotas, code = self.arena.quotas, request.invite_code.strip()
        if code.startswith(teams.INVITATION) and code not in self.arena.config.access.invite_codes:
            return await self._join(code, check_name(request.owner, "owner name"))
        vouched_for = self.caller.role is Role.ADMIN or self._is_invited(request.invite_code)
        name = check_name(request.owner, "owner name")

        def add(db: Database) -> str:
            token = owners.add_owner(db, name)
            quotas.check_owners(db)
            if self.caller.role is Role.ADMIN:
                audit_log.record(db, "register", name)
            return token

        if vouched_for:
            return pb.RegisterResponse(token=await self.arena.store.write(add))
        quotas.registrations.take(self.caller.network, steady_time())
        try:
            return pb.RegisterResponse(token=await self.arena.store.write(add))
        except Exception:
            quotas.registrations.correct(self.caller.network, -1)
            raise

    @rpc(Role.OWNER)
    async def submit(self, request: pb.SubmitRequest) -> pb.SubmitResponse:
        return await submit(self.arena, self.caller, request)

    @rpc(Role.OWNER)
    async def invite(self, request: pb.InviteRequest) -> pb.InviteResponse:
        arena, caller, most = self.arena, self.caller, self.arena.config.limits.team_size
        assert caller.owner and caller.member
        self._check_invitations()
        caller.require_own_token()
        arena.quotas.invitations.take(caller.owner.id, steady_time())
        return pb.InviteResponse(code=await arena.store.write(teams.invite, caller.member, most))

    @rpc(Role.OWNER)
    async def uninvite(self, request: pb.UninviteRequest) -> pb.UninviteResponse:
        team, asker = self.caller.owner, self.caller.member
        assert team and asker
        self.caller.require_own_token()

        def remove(db: Database) -> None:
            check_is_member(db, self.caller)
            # So that a guest cannot take the team from its host.
            later = (m for m in teams.members_of(db, team) if m.id > asker.id)
            mate = next((m for m in later if name_key(m.name) == name_key(request.name)), None)
            if not (mate and roster.is_empty(db)):
                why = f"no invited team-mate named {quote(request.name)} joined after you"
                raise Refusal(Reason.NOT_FOUND, why, "the organiser can remove anyone")
            audit_log.record(db, "remove-member", mate.name)
            teams.remove(db, mate)

        await self.arena.store.write(remove)
        self.arena.lobby.refresh_owner(team.id)
        return pb.UninviteResponse()

    @rpc(Role.OWNER)
    async def roll_back(self, request: pb.RollBackRequest) -> pb.RollBackResponse:
        arena, bot = self.arena, find_own_bot(self.reader, request.pool, request.bot)
        number = request.version if request.HasField("version") else None
        arena.quotas.rollbacks.take(bot.owner.id, steady_time())

        def roll_back(db: Database, asked_at: float) -> None:
            version = registry.roll_back(db, arena.rater, bot.bot_id, number)
            check_is_taken(arena, db, version, asked_at)
            log_change(db, self.caller, "rollback", version)

        await arena.store.write(roll_back, time.time())
        arena.lobby.refresh_owner(bot.owner.id)
        return pb.RollBackResponse(bot=self._own_bot(bot))

    @rpc(Role.OWNER)
    async def list_bots(self, request: pb.ListBotsRequest) -> pb.ListBotsResponse:
        assert self.caller.owner
        db, in_team = self.arena.store.reader, self.caller.owner != self.caller.member
        return pb.ListBotsResponse(
            bots=map(self._own_bot, bots.own(self.reader)),
            team=self.caller.owner.name if in_team else "",
            members=[each.shown for each in roster.members(db, self.caller.owner) if in_team],
            may_invite=self._takes_invitations(),
        )

    @rpc(Role.OWNER | Role.ADMIN)
    async def update_bot(self, request: pb.UpdateBotRequest) -> pb.UpdateBotResponse:
        arena, bot = self.arena, find_own_bot(self.reader, request.pool, request.bot)
        state, description = _STATES.get(request.state), description_of(request)
        if request.state and not state:
            raise Refusal(Reason.BAD_REQUEST, f"{request.state} is not a BotState")

        def update(db: Database, asked_at: float) -> None:
            was_retired = registry.get_version(db, bot.id).state is BotState.RETIRED
            registry.update_bot(db, bot.bot_id, state, description)
            if was_retired and state in (BotState.ACTIVE, BotState.PAUSED):
                check_is_taken(arena, db, registry.latest_version(db, bot.bot_id), asked_at)
                arena.quotas.check_bots(db, bot.owner.id)
            changes = filter(None, [state, description is not None and "new description"])
            log_change(db, self.caller, "update-bot", bot, ", ".join(map(str, changes)))

        await arena.store.write(update, time.time())
        arena.lobby.refresh_owner(bot.owner.id)
        return pb.UpdateBotResponse(bot=self._own_bot(bot))

    @rpc(Role.OWNER)
    async def rotate_token(self, request: pb.RotateTokenRequest) -> pb.RotateTokenResponse:
        assert self.caller.member
        store, member_id = self.arena.store, self.caller.member.id
        if not (request.bot or request.keep_others):
            token = await store.write(owners.replace_owner_token, member_id)
            return pb.RotateTokenResponse(token=token)
        bot_id = find_own_bot(self.reader, request.pool, request.bot).bot_id
        latest = registry.latest_version(store.reader, bot_id)
        versions = self.arena.lobby.in_use(bot_id)
        if request.HasField("version"):
            versions = [registry.numbered_version(store.reader, latest, request.version)]
        if not (versions := [version for version in versions if not version.uploaded]):
            raise Refusal(Reason.WRONG_STATE, "an uploaded version has no token to replace")
        make = registry.add_version_token if request.keep_others else registry.replace_version_token

        def replace(db: Database) -> list[pb.VersionToken]:
            check_is_member(db, self.caller)
            log_change(db, self.caller, staff.BOT_TOKEN, latest)
            return [
                pb.VersionToken(
                    version=v.number, token=make(db, v.id, member_id), endpoint=v.endpoint or ""
                )
                for v in sorted(versions, key=lambda version: version.id == latest.id)
            ]

        tokens = await store.write(replace)
        self.arena.lobby.refresh(lambda other: other.bot_id == bot_id)
        return pb.RotateTokenResponse(
            token=tokens[-1].token, pool=latest.pool, version=tokens[-1].version, tokens=tokens
        )

    @rpc(Role.OWNER, ends_with_call=True)
    async def challenge(self, request: pb.ChallengeRequest) -> pb.ChallengeResponse:
        own = find_own_bot(self.reader, request.pool, request.bot)
        version = challenger(self.arena, own.bot_id)
        record = await play_challenge(self.arena, version, request.opponents)
        scores = [
            pb.Score(bot=e.bot, points=e.points, place=e.place or 0, forfeits=e.forfeits)
            for e in record.entrants
        ]
        replay = self.arena.config.server.replay_url(record.id)
        return pb.ChallengeResponse(match_id=record.id, scores=scores, replay_url=replay)

    async def _join(self, code: str, name: str) -> pb.RegisterResponse:
        self._check_invitations()

        def join(db: Database) -> tuple[Owner, str]:
            joined = teams.join(db, code, name, self.arena.config.limits.team_size)
            self.arena.quotas.check_owners(db)
            return joined

        team, token = await self.arena.store.write(join)
        self.arena.lobby.refresh_owner(team.id)
        return pb.RegisterResponse(token=token, team=team.name)

    def _takes_invitations(self) -> bool:
        config, db = self.arena.config, self.arena.store.reader
        is_closed = config.access.registration is Registration.ROSTER or not roster.is_empty(db)
        return config.limits.team_size > 1 and not is_closed

    def _check_invitations(self) -> None:
        if not self._takes_invitations():
            raise Refusal(Reason.NOT_ALLOWED, "in this arena, only the organiser makes teams")

    def _is_invited(self, code: str) -> bool:
        """Refuses a caller who may not register at all."""
        access, wrong_codes = self.arena.config.access, self.arena.quotas.wrong_codes
        if access.registration is Registration.ROSTER:
            why = "this arena takes only its roster; ask the organiser for your token"
        elif (given := name_key(code).encode()) and access.invite_codes:
            # Taken first, so that a guess past the limit learns nothing.
            wrong_codes.take(self.caller.network, steady_time())
            if any(compare_digest(given, name_key(c).encode()) for c in access.invite_codes):
                wrong_codes.correct(self.caller.network, -1)
                return True
            why = "that invite code is wrong; ask the organiser for one"
        elif access.registration is Registration.INVITE:
            why = "this arena needs an invite code; ask the organiser for one"
        else:
            return False
        raise Refusal(Reason.REGISTRATION_CLOSED, why)

    def _own_bot(self, any_version: Version) -> pb.OwnBot:
        db, lobby = self.arena.store.reader, self.arena.lobby
        bot = registry.latest_version(db, any_version.bot_id)
        player = lobby.player(bot.id)
        status = status_of(self.arena, bot.bot_id)
        mean_ms, slowest_ms = move_times(db, bot)
        return pb.OwnBot(
            pool=bot.pool,
            name=bot.bot,
            description=bot.description,
            state=pb.BotState.Value(f"BOT_STATE_{bot.state.name}"),
            version=bot.number,
            endpoint=bot.endpoint or "",
            passed_trial=bot.passed_trial,
            online=player.transport is not None,
            notice=player.notice,
            open_matches=len(player.seats),
            round_trip_ms=1000 * player.transport.round_trip if player.transport else None,
            mean_move_ms=mean_ms,
            slowest_move_ms=slowest_ms,
            current_version=registry.current_version(db, bot.bot_id).number,
            status=status.kind,
            status_ends_at=status.ends_at,
            status_detail=status.detail,
            declines=rests.declines(db, bot.bot_id),
            earlier_versions=[v.number for v in registry.fallbacks(db, bot)][-_EARLIER_VERSIONS:],
            versions_in_use=[v.number for v in lobby.in_use(bot.bot_id) if not v.uploaded],
            challenging_version=challenger(self.arena, bot.bot_id).number,
            uploaded=bot.uploaded,
            makers=[as_message(pb.Maker, each) for each in roster.makers(db, bot.bot_id)],
        )
