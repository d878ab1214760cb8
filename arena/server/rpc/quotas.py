"""How much each caller may do. Whoever has a token is counted by it, and never by address."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.rate_limits import (
    BURST_SECONDS,
    DAY,
    HOUR,
    MINUTE,
    ConcurrencyLimit,
    Rate,
    too_soon,
)
from arena.queries.reader import Caller, Role
from arena.server.tasks import steady_time
from arena.settings.config import Limits
from arena.storage.accounts import registry, uploads
from arena.storage.accounts.owners import owner_count
from engine.text import counted

GUEST_TABLES_AN_HOUR = 240
"""Deals that one owner may sit down to at the site. Each is stored."""
UPLOADS_AT_ONCE = 2
INVITATIONS_A_DAY = 20


class Quotas:
    """Each check raises a `Refusal` that states its limit.

    Rates are kept in memory. The checks that take `db` belong in the transaction that they guard,
    so that calls side by side cannot all slip under the limit.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._holders = _CallLimits(limits.calls_a_second, limits.calls_at_once, "for one token")
        a_second, at_once = limits.visitor_calls_a_second, limits.visitor_calls_at_once
        self._visitors = _CallLimits(a_second, at_once, "from one address without a token")
        self.connects = _rate(limits.connects_a_minute, MINUTE, "connection", "a minute for a bot")
        self.registrations = _rate(
            limits.registrations_an_address, DAY, "registration", "a day from one address"
        )
        self.wrong_codes = _rate(
            limits.wrong_codes_an_hour, HOUR, "wrong invite code", "an hour from one address"
        )
        self.invitations = _rate(INVITATIONS_A_DAY, DAY, "invitation", "a day")
        self.challenges = _rate(limits.challenges_an_hour, HOUR, "challenge", "an hour")
        self.rollbacks = _rate(limits.submissions_a_day, DAY, "rollback", "a day")
        self.uploads = _rate(2 * limits.submissions_a_day, DAY, "upload", "a day, finished or not")
        self.open_uploads = ConcurrencyLimit(UPLOADS_AT_ONCE, f"{UPLOADS_AT_ONCE} uploads at once")
        self.guest_tables = _rate(GUEST_TABLES_AN_HOUR, HOUR, "table", "an hour")
        self.open_challenges = ConcurrencyLimit(
            limits.challenges_at_once, f"{counted(limits.challenges_at_once, 'challenge')} at once"
        )

    @contextmanager
    def calling(self, caller: Caller, method: str) -> Iterator[None]:
        """Count a call for as long as it lasts."""
        if caller.role in Role.STAFF | Role.SITE | Role.RUNNER:
            yield
            return
        self.charge(caller, method)
        calls, key = self._account(caller, method)
        with calls.open.hold(key):
            yield

    def charge(self, caller: Caller, method: str) -> None:
        """Count one request against the caller's rate."""
        calls, key = self._account(caller, method)
        calls.rate.take(key, steady_time())

    def check_owners(self, db: Database) -> None:
        """After adding owners."""
        if owner_count(db) > self._limits.owners:
            limit = counted(self._limits.owners, "owner")
            raise Refusal(Reason.LIMIT_REACHED, f"this arena is full; the limit is {limit}")

    def check_bots(self, db: Database, owner_id: int) -> None:
        """After adding a bot, or bringing one back."""
        if len(registry.bots_in_use(db, owner_id)) > self._limits.bots_an_owner:
            limit = counted(self._limits.bots_an_owner, "bot")
            raise Refusal(Reason.LIMIT_REACHED, f"the limit is {limit} an owner; retire one first")

    def check_submissions(self, db: Database, owner_id: int) -> None:
        """Before adding a version."""
        since, most = time.time() - DAY, self._limits.submissions_a_day
        times = registry.submission_times(db, owner_id, since)
        if len(times) >= most:
            raise too_soon(f"{counted(most, 'submission')} a day", times[-most] - since)

    def check_upload(self, db: Database, owner_id: int, size: int) -> None:
        """Before taking `size` more bytes, and with 0 after storing them."""
        most, in_all = self._limits.upload_mb, self._limits.stored_mb_an_owner
        if size > most << 20:
            why = f"the upload has {size:,} bytes; the limit is {most} MB"
            raise Refusal(Reason.LIMIT_REACHED, why)
        if uploads.stored_bytes(db, owner_id) + size > in_all << 20:
            why = f"the limit is {in_all:,} MB for all of an owner's uploads"
            raise Refusal(Reason.LIMIT_REACHED, f"{why}; prune a bot's old code, or send less")

    def _account(self, caller: Caller, method: str) -> tuple["_CallLimits", Hashable]:
        if caller.version:  # apart from its owner, who must be able to stop it
            return self._holders, (Role.BOT, caller.version.bot_id)
        if caller.member:
            return self._holders, (Role.OWNER, caller.member.id)
        # By method too, so that a room full of spectators keeps nobody in it from registering.
        return self._visitors, (caller.network, method)


class _CallLimits:
    def __init__(self, a_second: int, at_once: int, whose: str) -> None:
        limit = f"{counted(a_second, 'call')} a second {whose}"
        self.rate = Rate(a_second * BURST_SECONDS, BURST_SECONDS, limit)
        self.open = ConcurrencyLimit(at_once, f"{counted(at_once, 'call')} at once {whose}")


def _rate(most: int, seconds: float, noun: str, scope: str) -> Rate:
    return Rate(most, seconds, f"{counted(most, noun)} {scope}")
