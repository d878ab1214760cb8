"""Reads a finished gauntlet, and writes the marks and every student's page."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter
from sqlite_utils import Database

from arena.competition.formats import Fixture, standings
from arena.competition.names import distinct_names
from arena.files.private import write_private
from arena.marking.gauntlet import fixtures_by_entrant
from arena.marking.joining import Student
from arena.marking.matches import BotOutput
from arena.marking.reports.feedback import Assignment, OwnPlay, feedback_page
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
from arena.marking.state import FEEDBACK, LOGS, HandIn
from arena.storage.matches import match_log
from arena.storage.tournaments import Stored

_OUTPUT = TypeAdapter(BotOutput)
_FILE_NAME_LIMIT = 50


def keep_output(out: Path, match_id: str, output: BotOutput) -> None:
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

    def write_pages(self, students: Sequence[Student], bands: Bands) -> list[Mark]:
        """The pages replace those of an earlier run."""
        stems = ("-".join(re.findall(r"\w+", f"{s.name[:30]} {s.id}")) or "page" for s in students)
        marks, folder = [], self._out / FEEDBACK
        for student, stem in zip(students, distinct_names(stems, _FILE_NAME_LIMIT), strict=True):
            mark, play = self._mark(student)
            if mark.score:
                grade = bands.grade(mark.score.value)
                mark = replace(mark, grade=grade, feedback=f"{FEEDBACK}/{stem}.html")
                write_private(self._out / mark.feedback, feedback_page(self.assignment, mark, play))
            marks.append(mark)
        for page in set(folder.glob("*.html")) - {self._out / mark.feedback for mark in marks}:
            page.unlink()
        return marks

    def _mark(self, student: Student) -> tuple[Mark, OwnPlay]:
        hand_in = student.hand_in
        if student.doubt:
            return Mark(student, None, problem=student.doubt), OwnPlay({}, {})
        if not (hand_in and hand_in.launch):
            why = hand_in.problem if hand_in else NOTHING_HANDED_IN
            return Mark(student, ZERO, problem=why), OwnPlay({}, {})
        standing, play = self._standings[hand_in.bot], self._play(self._fixtures[hand_in.bot])
        played = [len(match.deals) - match.entrants[0].forfeits for match in play.matches.values()]
        score = Estimate.of_standing(standing) if sum(played) else ZERO  # no luck was in it
        baseline = next(iter(self.assignment.baselines.values()))
        mark = Mark(
            student,
            score,
            gap(play.shares, self._baseline) if score.value else gap_of_zero(score, baseline),
            problem=problem(play.matches, standing),
            forfeited_deals=self.assignment.deals - sum(played),
        )
        return mark, play

    def _play(self, fixtures: Sequence[Fixture]) -> OwnPlay:
        matches, outputs = {}, {}
        for fixture in fixtures:
            if match_id := self._stored.match_ids.get(fixture.key):
                seq = match_log.find_seq(self._db, match_id)
                assert seq
                matches[fixture.round] = match_log.load(self._db, seq)
                if (file := self._out / LOGS / f"{match_id}.json").is_file():
                    outputs[fixture.round] = _OUTPUT.validate_json(file.read_bytes())
        return OwnPlay(matches, outputs, shares(self._stored.tournament, fixtures), self._baseline)
