"""Scores, their intervals, the reason for each zero, and grades."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from math import sqrt
from statistics import fmean, stdev

from arena.competition.formats.places import Standing
from arena.competition.formats.tally import Z_90
from arena.competition.formats.tournament import Fixture, Tournament
from arena.marking.joining import Student
from arena.referee.results import Incident, MatchRecord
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

    @classmethod
    def of_standing(cls, row: Standing) -> "Estimate":
        return cls.of(row.score or 0.0, row.score_low, row.score_high)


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


def shares(tournament: Tournament, fixtures: Sequence[Fixture]) -> list[Sequence[float] | None]:
    """For each of an entrant's matches, its score from each start. None for a forfeited match."""
    results = ((tournament.results.get(fixture.key), fixture.bots[0]) for fixture in fixtures)
    return [(result.samples(bot) or None) if result else None for result, bot in results]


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


def problem(matches: Sequence[MatchRecord], standing: Standing) -> str | None:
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
