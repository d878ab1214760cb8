"""Reads a finished gauntlet, and writes the marks and every student's page."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter
from sqlite_utils import Database

from arena.competition.formats.tournament import Fixture
from arena.competition.formats.views import standings
from arena.competition.names import distinct_names
from arena.files.text import write_private
from arena.marking.gauntlet import fixtures_by_entrant
from arena.marking.joining import Student
from arena.marking.matches import BotOutput
from arena.marking.practice import Practice
from arena.marking.reports.feedback import Assignment, feedback_page, marked_failures
from arena.marking.reports.marks import (
    NOTHING_HANDED_IN,
    ZERO,
    Bands,
    Estimate,
    Mark,
    gap,
    gap_of_zero,
    problem,
    shares,
)
from arena.marking.state import FEEDBACK, HAND_INS, LOGS, HandIn
from arena.referee.results import MatchRecord
from arena.storage.matches import match_log
from arena.storage.tournaments import Stored

_OUTPUT = TypeAdapter(BotOutput)
_FILE_NAME_LIMIT = 50


def keep_output(out: Path, match_id: str, output: BotOutput) -> None:
    """For the teacher alone, since a bot can print its cards."""
    if output.log or output.tracebacks:
        clean = (text.encode(errors="replace").decode() for text in output.tracebacks)
        text = _OUTPUT.dump_json(replace(output, tracebacks=tuple(clean))).decode()
        write_private(out / LOGS / f"{match_id}.json", text)


class Reporter:
    def __init__(
        self, db: Database, stored: Stored, out: Path, baselines: Sequence[HandIn]
    ) -> None:
        self._db, self._stored, self._out = db, stored, out
        self._fixtures = fixtures_by_entrant(stored.tournament)
        self._standings = {row.bot: row for row in standings(stored.tournament)}
        first = self._fixtures[baselines[0].bot]
        self._baseline = shares(stored.tournament, first)
        self.assignment = Assignment(
            stored.summary.terms.setup.game.title,
            sum(fixture.deals for fixture in first),
            sorted(bot for bot, member in stored.members.items() if member.opponent),
            {each.name: Estimate.of_standing(self._standings[each.bot]) for each in baselines},
        )

    def write_pages(
        self, students: Sequence[Student], bands: Bands, practice_file: Callable[[HandIn], Path]
    ) -> list[Mark]:
        """The pages replace those of an earlier run."""
        stems = ("-".join(re.findall(r"\w+", f"{s.name[:30]} {s.id}")) or "page" for s in students)
        marks, folder = [], self._out / FEEDBACK
        for student, stem in zip(students, distinct_names(stems, _FILE_NAME_LIMIT), strict=True):
            played = student.hand_in if student.hand_in and student.hand_in.launch else None
            matches = self._matches(self._fixtures[played.bot]) if played else []
            mark = self._mark(student, matches)
            if mark.score:
                grade = bands.grade(mark.score.value)
                mark = replace(mark, grade=grade, feedback=f"{FEEDBACK}/{stem}.html")
                practice = Practice.read(practice_file(played)) if played else None
                failures = (
                    marked_failures(matches, self._out / HAND_INS / played.folder) if played else {}
                )
                page = feedback_page(self.assignment, mark, failures, practice)
                write_private(self._out / mark.feedback, page)
            marks.append(mark)
        for stale in set(folder.glob("*.html")) - {self._out / mark.feedback for mark in marks}:
            stale.unlink()
        return marks

    def _mark(self, student: Student, matches: Sequence[MatchRecord]) -> Mark:
        hand_in = student.hand_in
        if student.doubt:
            return Mark(student, None, problem=student.doubt)
        if not (hand_in and hand_in.launch):
            return Mark(student, ZERO, problem=hand_in.problem if hand_in else NOTHING_HANDED_IN)
        standing = self._standings[hand_in.bot]
        played = sum(len(match.deals) - match.entrants[0].forfeits for match in matches)
        score = Estimate.of_standing(standing) if played else ZERO  # no luck was in it
        own = shares(self._stored.tournament, self._fixtures[hand_in.bot])
        baseline = next(iter(self.assignment.baselines.values()))
        return Mark(
            student,
            score,
            gap(own, self._baseline) if score.value else gap_of_zero(score, baseline),
            problem=problem(matches, standing),
            forfeited_deals=self.assignment.deals - played,
        )

    def _matches(self, fixtures: Sequence[Fixture]) -> list[MatchRecord]:
        ids = filter(None, (self._stored.match_ids.get(fixture.key) for fixture in fixtures))
        seqs = filter(None, (match_log.find_seq(self._db, id) for id in ids))
        return [match_log.load(self._db, seq) for seq in seqs]
