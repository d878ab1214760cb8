"""Students' pages. Each needs no other file, and holds nothing of a classmate or a marked deal."""

import builtins
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena.competition.names import distinct_names
from arena.files.text import write_private
from arena.marking.joining import Student
from arena.marking.matches import OWN_NAME
from arena.marking.practice import Practice
from arena.marking.reports.marks import Assignment, Mark, Marker, cause
from arena.marking.state import FEEDBACK, HAND_INS, HandIn
from arena.referee.results import Incident, IncidentKind, MatchRecord
from arena.web.replay.embedded import standalone_page
from arena.web.replay.pages import MatchReplay, compact

CAUSES_SHOWN = 5
YOU = "Your bot"

_FILE_NAME_LIMIT = 50
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RAISED_AT = re.compile(r"\((\w+) at ([^:]+):(\d{1,4})\)")
_FAILURES = {
    IncidentKind.ILLEGAL: "It gave an illegal move",
    IncidentKind.TIMEOUT: "It ran out of time",
    IncidentKind.ERROR: "It failed",
    IncidentKind.DISCONNECT: "Its process ended",
    IncidentKind.ABSENT: "It did not start",
}


def write_pages(
    marker: Marker, students: Sequence[Student], out: Path, practice_file: Callable[[HandIn], Path]
) -> list[Mark]:
    """Mark each student, and write their page. The pages replace those of an earlier run."""
    stems = ("-".join(re.findall(r"\w+", f"{s.name[:30]} {s.id}")) or "page" for s in students)
    marks = []
    for student, stem in zip(students, distinct_names(stems, _FILE_NAME_LIMIT), strict=True):
        played = student.hand_in if student.hand_in and student.hand_in.launch else None
        matches = marker.matches(played) if played else []
        mark = marker.mark(student, matches)
        if mark.score:
            mark = replace(mark, feedback=f"{FEEDBACK}/{stem}.html")
            practice = Practice.read(practice_file(played)) if played else None
            failures = marked_failures(matches, out / HAND_INS / played.folder) if played else {}
            write_private(out / mark.feedback, _page(marker.assignment, mark, failures, practice))
        marks.append(mark)
    for stale in set((out / FEEDBACK).glob("*.html")) - {out / mark.feedback for mark in marks}:
        stale.unlink()
    return marks


def _page(
    assignment: Assignment, mark: Mark, failures: Mapping[str, int], practice: Practice | None
) -> str:
    context = {"assignment": assignment, "mark": mark, "failures": failures, "practice": practice}
    replay = None
    if practice:
        replay = MatchReplay("practice", practice.match)
        replay.names = [YOU, *replay.names[1:]]
        replay.marks, replay.seat_views = practice.mistakes, False
        incidents = _own_incidents(replay.match)[:CAUSES_SHOWN]
        context |= {
            "incidents": [(deal, each.at_move, cause(each)) for deal, each in incidents],
            "tracebacks": list(dict.fromkeys(practice.output.tracebacks))[:CAUSES_SHOWN],
            "download": b64encode(compact(practice.match).encode()).decode(),
            "own_name": OWN_NAME,
            "rules": replay.match.terms.setup.game.file,
        }
        if incidents and incidents[0][1].kind is IncidentKind.ABSENT:
            replay = None
    page = standalone_page("embedded/feedback.html", replay, context)
    return _CONTROLS.sub("\ufffd", page.replace("\r\n", "\n"))


def marked_failures(matches: Sequence[MatchRecord], folder: Path) -> dict[str, int]:
    """How often each kind of failure came, and where the first exception was raised.

    An incident's text is in part the bot's own, and could spell out its cards. So only the names of
    Python's own exceptions, and of files in the hand-in's `folder`, are passed on.
    """
    incidents = [each for match in matches for _, each in _own_incidents(match)]
    texts = dict(_FAILURES)
    raised = (_RAISED_AT.search(i.detail) for i in incidents if i.kind is IncidentKind.ERROR)
    if first := next(filter(None, raised), None):
        kind, file, line = first.groups()
        if any(path.name == file for path in folder.rglob("*")):
            kind = kind if kind in vars(builtins) else "an exception"
            texts[IncidentKind.ERROR] += f", first with {kind} at line {line} of {file}"
    return Counter(texts[each.kind] for each in incidents)


def _own_incidents(match: MatchRecord) -> list[tuple[int, Incident]]:
    """Each with its deal, from 1."""
    return [
        (number, incident)
        for number, deal in enumerate(match.deals, 1)
        for incident in deal.incidents
        if deal.seats[incident.seat] == 0
    ]
