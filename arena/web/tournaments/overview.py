"""A tournament laid out for its pages, the same for a server and for a static site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from sqlite_utils import Database

from arena.competition.formats import BracketRound, Fixture, Standing, bracket, standings
from arena.queries.lookups import is_known
from arena.storage import tournaments
from arena.storage.tournaments import Stored, TournamentState, TournamentSummary
from arena.v1.tournaments_pb2 import Progress
from arena.web.results.charts import Axis
from arena.web.site import Page, slug

TABLES_A_PAGE = 48


@dataclass(frozen=True)
class FixtureSeat:
    bot: str
    place: int | None = None
    points: float | None = None
    """None if it has not played, or has forfeited."""
    forfeited: bool = False
    cause: str = ""
    """Why it forfeited."""


@dataclass(frozen=True)
class FixtureRow:
    """A fixture and what came of it."""

    key: str
    round: int
    table: int
    play_off: int
    deals: int
    """0 for a bye."""
    due: bool
    match_id: str | None
    seats: tuple[FixtureSeat, ...]
    """Best first, once there is a result."""

    @classmethod
    def of(cls, stored: Stored, fixture: Fixture) -> Self:
        seats = [FixtureSeat(bot) for bot in fixture.bots]
        if result := stored.tournament.results.get(fixture.key):
            seats = [
                FixtureSeat(
                    bot,
                    o.place,
                    None if o.forfeited or not o.points else sum(o.points),
                    o.forfeited,
                    o.cause,
                )
                for bot, o in sorted(result.outcomes.items(), key=lambda pair: pair[1].place)
            ]
        due = stored.tournament.is_due(fixture) and not stored.summary.state.ended
        return cls(
            *(fixture.key, fixture.round, fixture.table, fixture.play_off, fixture.deals),
            *(due, stored.match_ids.get(fixture.key), tuple(seats)),
        )


@dataclass(frozen=True)
class Overview:
    stored: Stored
    standings: Sequence[Standing]
    bracket: Sequence[BracketRound]
    leaves: Sequence[Sequence[FixtureRow]]
    """The tables in playing order, a page at a time."""
    with_page: frozenset[str]
    """The bots that have a public page."""

    @classmethod
    def read(cls, db: Database, id: int) -> Self:
        stored = tournaments.load(db, id)
        tables = [FixtureRow.of(stored, fixture) for fixture in stored.tournament.fixtures]
        known = (bot for bot, m in stored.members.items() if is_known(db, m.version, False))
        return cls(
            *(stored, standings(stored.tournament), bracket(stored.tournament)),
            *(list(_leaves(tables)), frozenset(known)),
        )

    @property
    def summary(self) -> TournamentSummary:
        return self.stored.summary

    @property
    def path(self) -> str:
        return path_of(self.summary.name)

    @property
    def winners(self) -> list[str]:
        finished = self.summary.state is TournamentState.FINISHED
        return [r.bot for r in self.standings if finished and r.place == 1 and not r.withdrawn]

    @property
    def axis(self) -> Axis:
        """It covers par, and every interval that is drawn."""
        scored = [row for row in self.standings if row.score is not None]
        return Axis.covering([0.5, *(end for r in scored for end in (r.score_low, r.score_high))])

    def page(self, progress: Progress | None = None, **more: object) -> Page:
        """The main page, with the tables now in play, or else the last ones."""
        due = (n for n, leaf in enumerate(self.leaves, 1) if any(table.due for table in leaf))
        context = {"event": self, "progress": progress, "leaf": next(due, len(self.leaves))}
        return Page(self.path, "tournaments/one.html", context | more)

    def tables_page(self, leaf: int) -> Page:
        context = {"event": self, "leaf": leaf}
        return Page(f"{self.path}/tables/{leaf}", "tournaments/tables.html", context)


def path_of(name: str) -> str:
    return f"tournaments/{slug(name)}"


def list_page(
    found: Sequence[TournamentSummary], older: int | None = None, first: bool = True
) -> Page:
    context = {"found": found, "older": older, "first": first}
    return Page("tournaments", "tournaments/list.html", context)


def _leaves(tables: Sequence[FixtureRow]) -> Iterator[list[FixtureRow]]:
    """A round is split only if it is too large for a page of its own."""
    leaf: list[FixtureRow] = []
    for _, in_round in groupby(tables, lambda table: table.round):
        whole = list(in_round)
        for start in range(0, len(whole), TABLES_A_PAGE):
            part = whole[start : start + TABLES_A_PAGE]
            if len(leaf) + len(part) > TABLES_A_PAGE:
                yield leaf
                leaf = []
            leaf += part
    if leaf:
        yield leaf
