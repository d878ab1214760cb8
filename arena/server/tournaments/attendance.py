"""One tournament's players: who is here, who is waited for, and who is kept off the ladder."""

from collections.abc import Collection, Iterable

from arena.competition.formats.progress import WITHDRAWN
from arena.referee.entrant_state import Contestant
from arena.server.core import Core
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import Participant, Player
from arena.storage.accounts.registry import BotKind
from arena.storage.tournaments import Member


class Attendance:
    def __init__(self, core: Core) -> None:
        self.players: dict[str, Player] = {}
        """By name. Each is pinned, so a newer version does not put it offline."""
        self.owners: dict[str, str | None] = {}
        self.timeout = AbsenceTimeout(0)
        self.waiting_for: list[str] = []
        self._lobby, self._open_matches = core.lobby, core.open_matches
        self._withdrawn: dict[str, Participant] = {}
        self._due: set[Player] = set()
        self._expected: list[Player] = []
        self._expected_by = 0.0

    def pin(self, members: Collection[Member]) -> None:
        """These are the members from now on. Any others are let go."""
        before = self.players.values()
        self.players = {m.bot: self._lobby.player(m.version.id) for m in members if not m.withdrawn}
        self.owners = {m.bot: m.owner for m in members}
        self._withdrawn = {m.bot: _never_coming(m) for m in members if m.withdrawn}
        for player in self.players.values():
            player.pins += 1
            self._lobby.review(player)  # so that an older version is called again
        for player in before:
            player.pins -= 1
            if not player.pins:
                self._lobby.review(player)

    def reserve(self, bots: Iterable[str]) -> None:
        """Keep these bots, and only these, from the ladder."""
        due = {self.players[bot] for bot in bots if bot in self.players}
        for player in due ^ self._due:
            player.tournaments_due += 1 if player in due else -1
        self._due = due

    def expect(self, players: Iterable[Player], seconds: float) -> None:
        """Wait so long for these to come or end, before their absence begins to count."""
        self._expected, self._expected_by = list(players), self._open_matches.now() + seconds

    def awaited(self, bots: Iterable[str]) -> set[str] | None:
        """Those of these bots that their matches must wait for, or None if all play must wait."""
        now = self._open_matches.now()
        self.timeout.note_returns()
        self._expected = [
            p for p in self._expected if now < self._expected_by and not p.present and p.may_return
        ]
        # Local entrants that are still loading would take the processor from those at a table.
        if any(player.version.kind is not BotKind.SUBMITTED for player in self._expected):
            self.waiting_for = sorted(player.version.bot for player in self._expected)
            return None
        players = (self.players[bot] for bot in bots if bot in self.players)
        self.waiting_for = sorted(
            p.version.bot
            for p in players
            if p in self._expected or not (self.timeout.gives_up_on(p, now) or p.present)
        )
        return set(self.waiting_for)

    def participant(self, bot: str) -> Participant:
        return self.players.get(bot) or self._withdrawn[bot]


def _never_coming(member: Member) -> Participant:
    """It forfeits at once. Having no version, it loses no rating by that."""
    participant = Participant(Contestant(member.bot, member.version.number, absence=WITHDRAWN))
    participant.gone = True
    return participant
