"""Faults as patches, to show that the invariants catch each. Release 0.1.0 had the first eight."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from contextvars import Context
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from sqlite_utils import Database

from arena.competition.formats import progress
from arena.competition.formats.tournament import Tournament
from arena.competition.matchmaking import Candidate
from arena.queries.reader import ORGANISER, Caller, Role
from arena.server.matches import scheduler
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import Participant, Player
from arena.server.rpc.service import rpc
from arena.server.rpc.services import accounts
from arena.server.rpc.services.admin import AdminService
from arena.server.rpc.staff_calls import StaffCalls
from arena.server.sources import ladder
from arena.server.tournaments.attendance import Attendance
from arena.server.tournaments.commands import TournamentCommands
from arena.server.tournaments.runner import TournamentRunner
from arena.storage import store
from arena.storage.accounts import deadlines, owners, registry, teams
from arena.storage.accounts.owners import Owner
from arena.storage.accounts.registry import Version
from arena.storage.matches import match_log

Patch = AbstractContextManager[Any]


def a_wait_runs_on_after_one_decline() -> Patch:
    """So a bot that is ready loses to one that is offline."""
    absent = scheduler._Wait.absent

    def with_decliners(wait: scheduler._Wait, now: float) -> dict[Participant, str]:
        patience: AbsenceTimeout = wait.timeout
        late = [s for s in wait.held_out if patience.gives_up_after_offer(s, wait.since, now)]
        return absent(wait, now) | dict.fromkeys(late, "was not online and ready in time")

    return patch.object(scheduler._Wait, "absent", with_decliners)


def a_challenge_holds_bots_while_its_own_is_busy() -> Patch:
    def everyone(wait: object, coming: Collection[Participant]) -> Collection[Participant]:
        return coming

    return patch.object(scheduler._Wait, "worth_holding", everyone)


def a_tournament_holds_bots_for_an_absent_rival() -> Patch:
    reserve = Attendance.reserve

    def everyone(attendance: Attendance, bots: Collection[str]) -> None:
        reserve(attendance, attendance.players if bots or attendance.waiting_for else ())

    return patch.object(Attendance, "reserve", everyone)


def a_result_goes_to_the_version_that_played() -> Patch:
    save = match_log.save

    def to_the_old(db: Database, rater: Any, played: match_log.FinishedMatch) -> Any:
        def seated(db: Database, bot_id: int) -> Version:
            [version] = [v for v in played.versions if v and v.bot_id == bot_id]
            return registry.get_version(db, version.id)

        with patch.object(match_log, "current_version", seated):
            return save(db, rater, played)

    return patch.object(match_log, "save", to_the_old)


def a_withdrawal_turns_walkovers_into_forfeits() -> Patch:
    withdraw = progress.withdraw

    def forgetful(tournament: Tournament, bot: str) -> Tournament:
        return replace(withdraw(tournament, bot), results=tournament.results)

    return patch.object(progress, "withdraw", forgetful)


def a_tournament_plays_on_without_its_pool() -> Patch:
    return patch.object(TournamentRunner, "obstacle", None)


def a_replaced_token_is_blamed_on_the_network() -> Patch:
    return patch.object(Player, "cut_off", property(lambda _: None, lambda *_: None), create=True)


def an_ended_tournament_stays_in_memory() -> Patch:
    async def keep(tournament_commands: TournamentCommands, contest: TournamentRunner) -> None:
        await contest.run()

    return patch.object(TournamentCommands, "_run", keep)


def a_removed_member_keeps_a_token() -> Patch:
    def leave(db: Database, member: Owner) -> None:
        db.execute("update owners set team_id = null where id = ?", [member.id])

    return patch.object(teams, "remove", leave)


def a_reset_cuts_off_team_mates() -> Patch:
    reset = owners.replace_owner_token

    def of_all(db: Database, member_id: int) -> str:
        for mate in owners.owners_where(
            db, "team_id = (select team_id from owners where id = ?)", member_id
        ):
            reset(db, mate.id)
        return reset(db, member_id)

    return patch.object(owners, "replace_owner_token", of_all)


def each_member_is_an_owner_to_the_ladder() -> Patch:
    def candidate(bot: int, owner: int, *rest: Any) -> Candidate:
        return Candidate(bot, -bot, *rest)

    return patch.object(ladder, "Candidate", candidate)


def a_rollback_ignores_the_deadline() -> Patch:
    return patch.object(accounts, "check_is_taken", lambda *_: None)


def an_extension_counts_for_nothing() -> Patch:
    in_force = deadlines.in_force
    return patch.object(deadlines, "in_force", lambda db, owner: in_force(db, None))


def an_assistant_is_taken_for_the_organiser() -> Patch:
    return patch.object(Caller, "is_organiser", Caller.is_staff)


def a_refusal_comes_after_the_change() -> Patch:
    set_deadline = AdminService.set_deadline

    @rpc(Role.STAFF)
    async def too_late(service: AdminService, request: Any) -> Any:
        if not request.owner and service.caller.staff:
            await set_deadline(service.called_by(ORGANISER), request)
        return await set_deadline(service, request)

    return patch.object(AdminService, "set_deadline", too_late)


def the_writer_forgets_who_is_acting() -> Patch:
    return patch.object(store, "copy_context", Context)


def a_revoked_token_keeps_its_streams() -> Patch:
    return patch.object(StaffCalls, "end", lambda *_: None)


FAULTS: dict[str, Callable[[], Patch]] = {
    fault.__name__: fault
    for fault in (
        a_wait_runs_on_after_one_decline,
        a_challenge_holds_bots_while_its_own_is_busy,
        a_tournament_holds_bots_for_an_absent_rival,
        a_result_goes_to_the_version_that_played,
        a_withdrawal_turns_walkovers_into_forfeits,
        a_tournament_plays_on_without_its_pool,
        a_replaced_token_is_blamed_on_the_network,
        an_ended_tournament_stays_in_memory,
        a_removed_member_keeps_a_token,
        a_reset_cuts_off_team_mates,
        each_member_is_an_owner_to_the_ladder,
        a_rollback_ignores_the_deadline,
        an_extension_counts_for_nothing,
        an_assistant_is_taken_for_the_organiser,
        a_refusal_comes_after_the_change,
        the_writer_forgets_who_is_acting,
        a_revoked_token_keeps_its_streams,
    )
}
