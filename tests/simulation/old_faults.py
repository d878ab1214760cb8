"""Faults that release 0.1.0 had, as patches, to show that the invariants catch each of them."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from sqlite_utils import Database

from arena.competition.formats import progress
from arena.competition.formats.tournament import Tournament
from arena.server.matches import scheduler
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import Participant, Player
from arena.server.tournaments.attendance import Attendance
from arena.server.tournaments.commands import TournamentCommands
from arena.server.tournaments.runner import TournamentRunner
from arena.storage.accounts import registry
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
    )
}
