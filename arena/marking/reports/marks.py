"""Scores, their intervals, the reason for each zero, and grades."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from math import sqrt
from statistics import fmean, stdev

from sqlite_utils import Database

from arena.competition.formats.places import Standing
from arena.competition.formats.tally import Z_90
from arena.competition.formats.views import standings
from arena.marking.gauntlet import fixtures_by_entrant
from arena.marking.joining import Student
from arena.marking.state import HandIn
from arena.referee.results import Incident, MatchRecord
from arena.storage.matches import match_log
from arena.storage.tournaments import Stored
from engine import InputError
from engine.text import counted, quote

NOTHING_HANDED_IN = "Nothing was handed in."
_BAND = re.compile(r"\s*([^=]{1,40}?)\s*=\s*(\d*\.?\d+)\s*")
_ADVICE = re.compile(r" (Look at the bot's own output|It is the third, so it forfeits the match)\.")


@dataclass(frozen=True)
class Estimate:
    """A value with its 90% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        return cls(*(round(number, 4) + 0.0 for number in (value, low, high)))


ZERO = Estimate(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Mark:
    student: Student
    score: Estimate | None
    """None if it is unclear which hand-in is theirs."""
    gap: Estimate | None = None
    """To the first baseline."""
    grade: str | None = None
    problem: str | None = None
    forfeited_deals: int | None = None
    feedback: str = ""


@dataclass(frozen=True)
class Bands:
    """Each grade with its lowest score, best first."""

    lowest: tuple[tuple[str, float], ...] = ()

    @classmethod
    def parse(cls, text: str | None) -> "Bands":
        if not text:
            return cls()
        bands = {}
        for part in filter(str.strip, re.split("[,;]", text)):
            if not (found := _BAND.fullmatch(part)) or float(found[2]) > 1:
                raise InputError(
                    f"--grades: {quote(part.strip())} is not GRADE=SCORE with a score from 0 to 1,"
                    " as in A=0.55,B=0.45,F=0"
                )
            if float(found[2]) in bands:
                raise InputError(f"--grades: two grades start at {found[2]}; keep one")
            bands[float(found[2])] = found[1]
        if 0 not in bands:
            raise InputError("--grades: give the lowest grade the score 0, as in F=0")
        return cls(tuple((bands[score], score) for score in sorted(bands, reverse=True)))

    def grade(self, score: float) -> str | None:
        return next((grade for grade, lowest in self.lowest if score >= lowest), None)


@dataclass(frozen=True)
class Assignment:
    """What is the same on every page."""

    game: str
    deals: int
    opponents: Sequence[str]
    baselines: Mapping[str, Estimate]
    """The first is the one that gaps are measured to."""


class Marker:
    """Reads marks from a finished gauntlet."""

    def __init__(
        self, db: Database, stored: Stored, baselines: Sequence[HandIn], bands: Bands
    ) -> None:
        self._db, self._stored, self._bands = db, stored, bands
        self._fixtures = fixtures_by_entrant(stored.tournament)
        self._standings = {row.bot: row for row in standings(stored.tournament)}
        self._baseline = self._shares(baselines[0].bot)
        self.assignment = Assignment(
            stored.summary.terms.setup.game.title,
            sum(fixture.deals for fixture in self._fixtures[baselines[0].bot]),
            sorted(bot for bot, member in stored.members.items() if member.opponent),
            {each.name: self._score(each.bot) for each in baselines},
        )

    def matches(self, hand_in: HandIn) -> list[MatchRecord]:
        ids = filter(None, (self._stored.match_ids.get(f.key) for f in self._fixtures[hand_in.bot]))
        seqs = filter(None, (match_log.find_seq(self._db, id) for id in ids))
        return [match_log.load(self._db, seq) for seq in seqs]

    def mark(self, student: Student, matches: Sequence[MatchRecord]) -> Mark:
        hand_in = student.hand_in
        if student.doubt:
            return Mark(student, None, problem=student.doubt)
        if not (hand_in and hand_in.launch):
            why = hand_in.problem if hand_in else NOTHING_HANDED_IN
            return Mark(student, ZERO, grade=self._bands.grade(0), problem=why)
        played = sum(len(match.deals) - match.entrants[0].forfeits for match in matches)
        score = self._score(hand_in.bot) if played else ZERO  # no luck was in it
        own, baseline = self._shares(hand_in.bot), next(iter(self.assignment.baselines.values()))
        return Mark(
            student,
            score,
            gap(own, self._baseline) if score.value else gap_of_zero(score, baseline),
            self._bands.grade(score.value),
            _problem(matches, self._standings[hand_in.bot]),
            forfeited_deals=self.assignment.deals - played,
        )

    def _score(self, bot: str) -> Estimate:
        row = self._standings[bot]
        return Estimate.of(row.score or 0.0, row.score_low, row.score_high)

    def _shares(self, bot: str) -> list[Sequence[float] | None]:
        """For each of its matches, its score from each start. None for a forfeited match."""
        results = (self._stored.tournament.results.get(f.key) for f in self._fixtures[bot])
        return [(result.samples(bot) or None) if result else None for result in results]


def gap(
    own: Sequence[Sequence[float] | None], baseline: Sequence[Sequence[float] | None]
) -> Estimate:
    """Both had the same cards, so each deal is set against the same deal."""
    matches = [
        [a - b for a, b in zip_longest(ours or [0], theirs or [0], fillvalue=0)]
        for ours, theirs in zip(own, baseline, strict=True)
    ]
    by_match, by_deal = list(map(fmean, matches)), list(chain(*matches))
    mean, margin = fmean(by_match), _margin(by_deal)
    if not all([*own, *baseline]):  # a forfeit takes a whole match, and its deals fall together
        margin = max(margin, _margin(by_match))
    return Estimate.of(mean, max(-1.0, mean - margin), min(1.0, mean + margin))


def gap_of_zero(zero: Estimate, baseline: Estimate) -> Estimate:
    """A bot that scored nothing shares no luck with the baseline, so all of that luck remains."""
    return Estimate.of(-baseline.value, -baseline.high, zero.high - baseline.low)


def _margin(gaps: Sequence[float]) -> float:
    return Z_90 * stdev(gaps) / sqrt(len(gaps)) if len(gaps) > 1 else 2.0


def cause(incident: Incident) -> str:
    return _ADVICE.sub("", incident.detail)


def _problem(matches: Sequence[MatchRecord], standing: Standing) -> str | None:
    """What cost it points, other than its play."""
    forfeiting = (
        [i for i in deal.incidents if i.seat == forfeit.seat]
        for match in matches
        for deal in match.deals
        for forfeit in deal.forfeits
    )
    if not (first := next(filter(None, forfeiting), None)):
        return None if standing.score else "It was last in every deal."
    if standing.withdrawn:
        summary = f"It finished no deal in {counted(len(matches), 'match')}, so it played no more."
    elif standing.forfeits:
        summary = f"It forfeited {standing.forfeits} of {counted(standing.matches, 'match')}."
    else:
        lost = sum(match.entrants[0].forfeits for match in matches)
        summary = f"It forfeited {counted(lost, 'deal')} in all."
    return f"{cause(first[-1])} {summary}"
