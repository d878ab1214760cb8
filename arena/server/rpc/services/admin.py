"""What an organiser does to owners and to the ladder. Each act is logged in its own transaction."""

from dataclasses import asdict

from sqlite_utils import Database

from arena.competition.names import check_name
from arena.competition.people import Person
from arena.protocol.errors import Reason, Refusal
from arena.protocol.plain_values import from_proto
from arena.queries.reader import Caller, Role
from arena.server.matches.participants import Player
from arena.server.rpc.service import Service, rpc
from arena.storage import audit_log, notices
from arena.storage.accounts import deadlines, erasing, registry, roster, staff
from arena.storage.rows import rolled_back
from arena.v1 import admin_pb2 as pb
from engine.text import listed, quote


class AdminService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["AdminService"]

    @rpc(Role.ADMIN)
    async def set_ban(self, request: pb.SetBanRequest, caller: Caller) -> pb.SetBanResponse:
        owner = self._owner(request.owner)

        def ban(db: Database) -> None:
            audit_log.record(db, "ban" if request.banned else "unban", owner.name, request.reason)
            registry.set_banned(db, owner.id, request.banned)

        await self.arena.store.write(ban)
        self.arena.lobby.refresh_owner(owner.id)
        return pb.SetBanResponse()

    @rpc(Role.STAFF)
    async def reset_token(
        self, request: pb.ResetTokenRequest, caller: Caller
    ) -> pb.ResetTokenResponse:
        owner = self._owner(request.owner)

        def reset(db: Database) -> str:
            audit_log.record(db, "reset-token", owner.name, request.reason)
            staff.note_reset(db, owner.id, caller.staff)
            return registry.replace_owner_token(db, owner.id)

        return pb.ResetTokenResponse(token=await self.arena.store.write(reset))

    @rpc(Role.ADMIN)
    async def set_ladder(
        self, request: pb.SetLadderRequest, caller: Caller
    ) -> pb.SetLadderResponse:
        await self.arena.store.write(audit_log.set_ladder_paused, request.paused, request.reason)
        self.arena.ladder.paused = request.paused
        return pb.SetLadderResponse()

    @rpc(Role.ADMIN)
    async def set_notice(
        self, request: pb.SetNoticeRequest, caller: Caller
    ) -> pb.SetNoticeResponse:
        closes_at = request.closes_at if request.HasField("closes_at") else None
        notice = notices.ArenaNotice(request.title, request.text, closes_at)
        await self.arena.store.write(notices.put, notice)
        return pb.SetNoticeResponse()

    @rpc(Role.ADMIN)
    async def import_roster(
        self, request: pb.ImportRosterRequest, caller: Caller
    ) -> pb.ImportRosterResponse:
        def enrol(db: Database) -> list[roster.Enrolment]:
            people = [Person.checked(**asdict(from_proto(Person, p))) for p in request.people]
            with rolled_back(db, when=request.dry_run):
                enrolments = roster.enrol(db, people, request.overwrite)
                new = sum(bool(enrolment.token) for enrolment in enrolments)
                changed = sum(bool(enrolment.changes) for enrolment in enrolments)
                if new:
                    self.arena.quotas.check_owners(db)
                subject = f"{len(people):,} listed, {new:,} new"
                subject += f", {changed:,} changed" if changed else ""
                audit_log.record(db, "import-roster", subject)
            return enrolments

        return pb.ImportRosterResponse(
            enrolments=[
                pb.Enrolment(
                    person=pb.Person(**asdict(each.person)),
                    token="" if request.dry_run else each.token,
                    is_new=bool(each.token),
                    changes=each.changes,
                )
                for each in await self.arena.store.write(enrol)
            ]
        )

    @rpc(Role.ADMIN)
    async def erase_owner(
        self, request: pb.EraseOwnerRequest, caller: Caller
    ) -> pb.EraseOwnerResponse:
        arena, owner = self.arena, self._owner(request.owner)
        audit_log.check_reason(request.reason)
        await arena.store.write(erasing.shut_out, owner)
        arena.lobby.refresh(lambda version: version.owner.id == owner.id)
        # A match under way would store the old names again.
        for table in list(arena.open_matches.by_id.values()):
            seated = (each for each in table.request.participants if isinstance(each, Player))
            if any(player.version.owner.id == owner.id for player in seated):
                arena.open_matches.abort(table, "the organiser erased the owner of one of its bots")
                await table.result()
        erased = await arena.store.write(erasing.erase, owner, request.reason)
        arena.lobby.refresh(lambda version: version.owner.id == owner.id)
        await arena.store.wipe_free_space()
        return pb.EraseOwnerResponse(owner=erased.owner, bots=erased.bots)

    @rpc(Role.ADMIN)
    async def add_staff(self, request: pb.AddStaffRequest, caller: Caller) -> pb.AddStaffResponse:
        if request.role not in (roles := list(staff.StaffRole)):
            why = f"the role {quote(request.role)} is not known; choose {listed(roles)}"
            raise Refusal(Reason.BAD_REQUEST, why)
        name, role = check_name(request.name, "name"), staff.StaffRole(request.role)
        return pb.AddStaffResponse(token=await self.arena.store.write(staff.add, name, role))

    @rpc(Role.ADMIN)
    async def revoke_staff(
        self, request: pb.RevokeStaffRequest, caller: Caller
    ) -> pb.RevokeStaffResponse:
        arena = self.arena
        gone = await arena.store.write(staff.revoke, request.name, request.reason)
        arena.staff_calls.end(gone.name)
        return pb.RevokeStaffResponse(
            owners=staff.reset_by(arena.store.reader, gone.name),
            uploads_ended=gone.role is staff.StaffRole.RUNNER and not arena.takes_uploads,
        )

    @rpc(Role.STAFF)
    async def set_deadline(
        self, request: pb.SetDeadlineRequest, caller: Caller
    ) -> pb.SetDeadlineResponse:
        if not (request.owner or caller.is_organiser):
            why = "an assistant may give one owner an extension, but not change the pool's deadline"
            raise Refusal(Reason.NOT_ALLOWED, why, "name the owner with --owner")
        store, pool = self.arena.store, self.arena.config.pool(request.pool).name
        owner = self._owner(request.owner) if request.owner else None
        notices.check_time(at := request.time if request.HasField("time") else None, "deadline")
        await store.write(deadlines.put, pool, owner, at)
        due = deadlines.in_force(store.reader, owner)
        return pb.SetDeadlineResponse(pool=pool, deadline=due.get(pool))

    def _owner(self, name: str) -> registry.Owner:
        if owner := registry.find_owner(self.arena.store.reader, name):
            return owner
        why = f"there is no owner named {quote(name)}"
        raise Refusal(Reason.NOT_FOUND, why, "`arena admin owners` lists them")
