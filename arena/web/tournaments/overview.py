"""A tournament laid out for its pages, the same for a server and for a static site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from arena.competition.formats.places import Standing
from arena.competition.formats.progress import lost_by_replay
from arena.competition.formats.tournament import TournamentState
from arena.competition.formats.views import BracketRound, Placings
from arena.competition.formats.wiring import Side
from arena.queries.lookups import slug
from arena.queries.reader import Reader
from arena.queries.tournaments import Corrections, FixtureRow, TournamentDetail, corrections, detail
from arena.storage.tournaments import TournamentSummary
from arena.v1.tournaments_pb2 import Progress
from arena.web.http.visitors import Visitor
from arena.web.results.charts import Axis
from arena.web.site import Page

TABLES_A_PAGE = 48
DECIDING_MATCHES = 8
_SIDES = {Side.WINNERS: "Winners' side", Side.LOSERS: "Losers' side", Side.FINAL: "Final"}


@dataclass(frozen=True)
class Overview(TournamentDetail):
    table_pages: Sequence[Sequence[FixtureRow]]
    """The tables in playing order, a page at a time."""
    with_page: frozenset[str]
    """The bots that have a page."""
    corrections: Corrections

    @classmethod
    def read(cls, reader: Reader, summary: TournamentSummary) -> Self:
        found = detail(reader, summary)
        members = found.stored.members.items()
        return cls(
            **vars(found),
            table_pages=[*_table_pages(found.fixtures())],
            with_page=frozenset(bot for bot, member in members if reader.knows(member.version)),
            corrections=corrections(reader, summary),
        )

    @property
    def path(self) -> str:
        return path_of(self.summary.name)

    @property
    def winners(self) -> list[str]:
        finished = self.summary.state is TournamentState.FINISHED
        return [r.bot for r in self.standings if finished and r.place == 1 and not r.withdrawn]

    @property
    def has_one_order(self) -> bool:
        """Not while groups are in play, when it would only mix their tables."""
        drawn = [stage for stage in self.stages if stage.groups]
        return self.summary.state.ended or not drawn or len(drawn[-1].groups) == 1 < len(drawn)

    @cached_property
    def tables(self) -> dict[str, FixtureRow]:
        """By key, in playing order."""
        return {table.key: table for page in self.table_pages for table in page}

    @property
    def deciding(self) -> list[FixtureRow]:
        """The top two's last matches that stand: those between them first, such as a final."""
        top = {row.bot for row in self.standings[:2] if self.summary.state.ended}
        theirs = [t for t in self.played if any(seat.bot in top for seat in t.seats)]
        theirs.sort(key=lambda t: (-t.stage, -sum(seat.bot in top for seat in t.seats)))
        return theirs[:DECIDING_MATCHES]

    @property
    def played(self) -> list[FixtureRow]:
        """The tables whose matches stand, last first."""
        last_first = reversed(self.tables.values())
        return [t for t in last_first if t.match_id and t.match_id not in self.corrections.void]

    @cached_property
    def replayable(self) -> set[str]:
        """The keys of the tables that the organiser could have played again."""
        play, gone = self.stored.tournament, self.stored.gone
        if self.summary.state is TournamentState.CANCELLED:
            return set()
        return {f.key for f in play.fixtures if play.can_be_played(f, gone)} & play.results.keys()

    def offers_replay(self, key: str, visitor: Visitor | None) -> bool:
        if not (visitor and visitor.is_staff and key in self.replayable):
            return False
        stored = self.stored
        return visitor.is_organiser or not lost_by_replay(stored.tournament, key, stored.gone)

    @cached_property
    def _bracket_titles(self) -> dict[str, str]:
        parts = [self, *(group for stage in self.stages for group in stage.groups)]
        return {key: t.title for part in parts for t in part.bracket for key in t.fixtures}

    def round_title(self, table: FixtureRow) -> str:
        """Such as "Semi-finals" or "Groups, Group B: Round 2"."""
        title = self._bracket_titles.get(table.key, f"Round {table.round}")
        return f"{table.part}: {title}" if table.part and table.part != title else title

    def table_title(self, table: FixtureRow) -> str:
        play_off = f", play-off {table.play_off}" if table.play_off else ""
        return f"{self.round_title(table)}, table {table.table}{play_off}"

    def rounds_in(self, number: int) -> list[tuple[str, list[FixtureRow]]]:
        """A page's tables under their titles."""
        rounds = groupby(self.table_pages[number - 1], self.round_title)
        return [(title, list(rows)) for title, rows in rounds]

    @staticmethod
    def feeders(round: BracketRound, following: BracketRound) -> int:
        """How many tables lead to each of the next round, if they do so in order; or else 0."""
        share = len(round.tables) // len(following.tables)
        in_order = [((t.round, t.table),) for t in following.tables for _ in range(share)]
        return share if [tuple(table.feeds) for table in round.tables] == in_order else 0

    @staticmethod
    def sides(part: Placings) -> dict[str, list[BracketRound]]:
        """A bracket's rounds under their headings, each after those that feed it."""
        sides = {_SIDES[side]: list(own) for side, own in groupby(part.rounds, lambda r: r.side)}
        return {"": part.rounds} if len(sides) == 1 else sides

    @staticmethod
    def axis(rows: Sequence[Standing]) -> Axis:
        """It covers par, and every interval that is drawn."""
        scored = [row for row in rows if row.score is not None]
        return Axis.covering([0.5, *(end for r in scored for end in (r.score_low, r.score_high))])

    def page(self, progress: Progress | None = None, **more: object) -> Page:
        """The main page, with the tables now in play, or else the last ones."""
        due = (n for n, page in enumerate(self.table_pages, 1) if any(table.due for table in page))
        number = next(due, len(self.table_pages))
        context = {"event": self, "progress": progress, "page_number": number}
        return Page(self.path, "tournaments/one.html", context | more)

    def tables_page(self, number: int) -> Page:
        context = {"event": self, "page_number": number}
        return Page(f"{self.path}/tables/{number}", "tournaments/tables.html", context)


def path_of(name: str) -> str:
    return f"tournaments/{slug(name)}"


def list_page(found: Sequence[TournamentSummary], older: str = "", first: bool = True) -> Page:
    context = {"found": found, "older": older, "first": first}
    return Page("tournaments", "tournaments/list.html", context)


def _table_pages(tables: Sequence[FixtureRow]) -> Iterator[list[FixtureRow]]:
    """A round is split only if it is too large for a page of its own."""
    page: list[FixtureRow] = []
    for _, in_round in groupby(tables, lambda table: (table.part, table.round)):
        whole = list(in_round)
        for start in range(0, len(whole), TABLES_A_PAGE):
            part = whole[start : start + TABLES_A_PAGE]
            if len(page) + len(part) > TABLES_A_PAGE:
                yield page
                page = []
            page += part
    if page:
        yield page
