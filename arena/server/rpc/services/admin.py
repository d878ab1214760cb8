"""What an organiser does to owners and to the ladder. Each act is logged in its own transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from hashlib import sha256

from sqlite_utils import Database

from arena.competition.names import check_name
from arena.competition.people import Person
from arena.protocol.errors import Reason, Refusal
from arena.protocol.plain_values import from_proto
from arena.queries.lookups import find_owner, find_person
from arena.queries.messages import as_message
from arena.queries.reader import Role
from arena.server.matches.participants import Player
from arena.server.rpc.service import Service, rpc
from arena.storage import audit_log, notices
from arena.storage.accounts import (
    deadlines,
    divisions,
    erasing,
    owners,
    roster,
    staff,
    teams,
)
from arena.storage.accounts.owners import Owner
from arena.storage.rows import rolled_back
from arena.v1 import admin_pb2 as pb
from engine.text import listed, quote


class AdminService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["AdminService"]

    @rpc(Role.ADMIN)
    async def set_ban(self, request: pb.SetBanRequest) -> pb.SetBanResponse:
        owner = find_owner(self.reader, request.owner)

        def ban(db: Database) -> None:
            audit_log.record(db, "ban" if request.banned else "unban", owner.name, request.reason)
            owners.set_banned(db, owner.id, request.banned)

        await self.arena.store.write(ban)
        self.arena.lobby.refresh_owner(owner.id)
        return pb.SetBanResponse(owner=owner.name)

    @rpc(Role.STAFF)
    async def reset_token(self, request: pb.ResetTokenRequest) -> pb.ResetTokenResponse:
        member = find_person(self.reader, request.owner)

        def reset(db: Database) -> pb.ResetTokenResponse:
            if member in teams.empty_teams(db):
                raise Refusal(Reason.WRONG_STATE, f"nobody is left in {quote(member.name)}")
            if audit_log.last(db, "erase", member.name):
                raise Refusal(Reason.WRONG_STATE, f"{quote(member.name)} is erased")
            if revoked := self.caller.is_organiser and staff.may_hold_bot_tokens(db, member):
                teams.revoke_bot_tokens(db, member)
            audit_log.record(db, "reset-token", member.name, request.reason)
            staff.note_reset(db, member.id, self.caller.staff)
            token = owners.replace_owner_token(db, member.id)
            return pb.ResetTokenResponse(token=token, bot_tokens_revoked=revoked)

        reply = await self.arena.store.write(reset)
        self.arena.lobby.refresh_owner(teams.owner_for(self.arena.store.reader, member).id)
        return reply

    @rpc(Role.ADMIN)
    async def remove_member(self, request: pb.RemoveMemberRequest) -> pb.RemoveMemberResponse:
        member = find_person(self.reader, request.owner)
        team = teams.owner_for(self.arena.store.reader, member)

        def remove(db: Database) -> None:
            audit_log.record(db, "remove-member", member.name, request.reason)
            teams.remove(db, member)

        await self.arena.store.write(remove)
        self.arena.lobby.refresh_owner(team.id)
        return pb.RemoveMemberResponse(team=team.name)

    @rpc(Role.ADMIN)
    async def set_ladder(self, request: pb.SetLadderRequest) -> pb.SetLadderResponse:
        await self.arena.store.write(audit_log.set_ladder_paused, request.paused, request.reason)
        self.arena.ladder.paused = request.paused
        return pb.SetLadderResponse()

    @rpc(Role.ADMIN)
    async def set_notice(self, request: pb.SetNoticeRequest) -> pb.SetNoticeResponse:
        closes_at = request.closes_at if request.HasField("closes_at") else None
        notice = notices.ArenaNotice(request.title, request.text, closes_at)
        await self.arena.store.write(notices.put, notice)
        return pb.SetNoticeResponse()

    @rpc(Role.ADMIN)
    async def import_roster(self, request: pb.ImportRosterRequest) -> pb.ImportRosterResponse:
        def enrol(db: Database) -> tuple[list[roster.Enrolment], list[str]]:
            people, moves = _checked(request.people), list[str]()
            with rolled_back(db, when=request.dry_run):
                enrolments = roster.enrol(db, people, request.overwrite)
                if request.has_teams:
                    enrolments, moves = roster.form_teams(db, enrolments, [p.team for p in people])
                if moves and not (request.dry_run or request.allow_moves):
                    why = "this list moves people between teams; see how in a dry run"
                    raise Refusal(Reason.WRONG_STATE, f"{why}, then allow it")
                if request.HasField("divisions"):
                    cells = zip(enrolments, request.divisions.rows, strict=False)
                    by_member = {each.member.id: row.cells for each, row in cells}
                    divisions.put(db, request.divisions.headings, by_member)
                new = sum(bool(enrolment.token) for enrolment in enrolments)
                changed = sum(bool(enrolment.changes) for enrolment in enrolments)
                if new:
                    self.arena.quotas.check_owners(db)
                subject = f"{len(people):,} listed, {new:,} new"
                subject += f", {changed:,} changed" if changed else ""
                audit_log.record(db, "import-roster", subject)
            return enrolments, moves

        enrolments, moves = await self.arena.store.write(enrol)
        if moves and not request.dry_run:
            self.arena.lobby.refresh(lambda _: True)
        reply = pb.ImportRosterResponse(moves=moves)
        for each in enrolments:
            token, is_new = "" if request.dry_run else each.token, bool(each.token)
            reply.enrolments.append(as_message(pb.Enrolment, each, token=token, is_new=is_new))
        return reply

    @rpc(Role.ADMIN)
    async def erase_owner(self, request: pb.EraseOwnerRequest) -> pb.EraseOwnerResponse:
        member = find_person(self.reader, request.owner)
        going = erasing.with_their_teams(self.arena.store.reader, [member])
        owner, bots = await self._erase(going, request.reason)
        return pb.EraseOwnerResponse(owner=owner, bots=bots)

    @rpc(Role.ADMIN)
    async def erase_roster(self, request: pb.EraseRosterRequest) -> pb.EraseRosterResponse:
        def whom(db: Database) -> tuple[list[Owner], pb.EraseRosterResponse]:
            found = {person: roster.recognised(db, person) for person in _checked(request.people)}
            members = list(dict.fromkeys(filter(None, found.values())))
            members = members if found else roster.everyone(db)
            going = erasing.with_their_teams(db, members)
            going += [] if found else teams.empty_teams(db)  # a team's name may hold people's
            return going, pb.EraseRosterResponse(
                people=[as_message(pb.Person, roster.person_of(db, m.id)) for m in members],
                teams=[team.name for team in going[len(members) :]],
                unknown=[as_message(pb.Person, p) for p, member in found.items() if not member],
                whom=sha256(str([owner.id for owner in going]).encode()).hexdigest(),
            )

        going, reply = await self.arena.store.read(whom)
        if request.whom and request.whom != reply.whom:
            why = "the roster has changed since it was shown; look again"
            raise Refusal(Reason.WRONG_STATE, why)
        if request.whom and going:
            await self._erase(going, request.reason)
        return reply

    async def _erase(self, going: Sequence[Owner], reason: str) -> tuple[str, list[str]]:
        arena, ids = self.arena, {owner.id for owner in going}
        audit_log.check_reason(reason)
        await arena.store.write(erasing.shut_out, going)
        arena.lobby.refresh(lambda _: True)  # their tokens may be playing for teams that stay
        # A match under way would store the old names again.
        for table in list(arena.open_matches.by_id.values()):
            seated = (each for each in table.request.participants if isinstance(each, Player))
            if any(player.version.owner.id in ids for player in seated):
                arena.open_matches.abort(table, "the organiser erased the owner of one of its bots")
                await table.result()
        erased = await arena.store.write(erasing.erase, going, reason)
        arena.lobby.refresh(lambda version: version.owner.id in ids)
        await arena.store.wipe_free_space()
        return erased

    @rpc(Role.ADMIN)
    async def add_staff(self, request: pb.AddStaffRequest) -> pb.AddStaffResponse:
        if request.role not in (roles := list(staff.StaffRole)):
            why = f"the role {quote(request.role)} is not known; choose {listed(roles)}"
            raise Refusal(Reason.BAD_REQUEST, why)
        name, role = check_name(request.name, "name"), staff.StaffRole(request.role)
        return pb.AddStaffResponse(token=await self.arena.store.write(staff.add, name, role))

    @rpc(Role.ADMIN)
    async def revoke_staff(self, request: pb.RevokeStaffRequest) -> pb.RevokeStaffResponse:
        arena = self.arena
        gone = await arena.store.write(staff.revoke, request.name, request.reason)
        arena.staff_calls.end(gone.name)
        return pb.RevokeStaffResponse(
            owners=staff.reset_by(arena.store.reader, gone.name),
            uploads_ended=gone.role is staff.StaffRole.RUNNER and not arena.takes_uploads,
        )

    @rpc(Role.STAFF)
    async def set_deadline(self, request: pb.SetDeadlineRequest) -> pb.SetDeadlineResponse:
        if not (request.owner or self.caller.is_organiser):
            why = "an assistant may give one owner an extension, but not change the pool's deadline"
            raise Refusal(Reason.NOT_ALLOWED, why, "name the owner with --owner")
        store, pool = self.arena.store, self.arena.config.pool(request.pool).name
        owner = find_owner(self.reader, request.owner) if request.owner else None
        notices.check_time(at := request.time if request.HasField("time") else None, "deadline")
        await store.write(deadlines.put, pool, owner, at)
        due = deadlines.in_force(store.reader, owner)
        return pb.SetDeadlineResponse(
            pool=pool, deadline=due.get(pool), owner=owner.name if owner else ""
        )


def _checked(people: Iterable[pb.Person]) -> list[Person]:
    return [Person.checked(**asdict(from_proto(Person, person))) for person in people]
