"""How long a bot may keep its tables waiting."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf

from arena.server.matches.participants import Participant


@dataclass(slots=True)
class _Account:
    spent: float = 0.0
    charged_until: float = -inf
    seen_away_at: float | None = None

    def charge(self, since: float, now: float) -> None:
        """Time that has been charged already, for another table, is not charged again."""
        self.spent += max(0.0, now - max(since, self.charged_until))
        self.charged_until = now


class AbsenceTimeout:
    """A bot is charged only while it is away, or while an offer waits for it and then fails.

    Its charges add up until it plays. Bookings that share one, as a tournament's do, wait for each
    absence only once.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._accounts: defaultdict[Participant, _Account] = defaultdict(_Account)

    def gives_up_on(self, participant: Participant, now: float) -> bool:
        """Whether it is away, and is not waited for any longer. Ask often while it is needed."""
        account = self._accounts[participant]
        if participant.present or participant.awaits_runner:
            account.seen_away_at = None
            return False
        if account.seen_away_at is not None:
            account.charge(account.seen_away_at, now)
        account.seen_away_at = now
        return not participant.may_return or account.spent >= self._seconds

    def note_returns(self) -> None:
        """One that is back while nobody asks after it would be taken for away all along."""
        for participant, account in self._accounts.items():
            if participant.present:
                account.seen_away_at = None

    def gives_up_after_offer(self, participant: Participant, since: float, now: float) -> bool:
        """Charge it for an offer that it has failed, and say whether that was its last."""
        account = self._accounts[participant]
        account.charge(since, now)
        return account.spent >= self._seconds

    def renew(self, participant: Participant) -> None:
        """It has played."""
        self._accounts.pop(participant, None)
