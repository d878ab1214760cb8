"""A match that does not count. Every replay, log and error text on a feedback page is from it.

A bot could print its hands, or put them in an error, so nothing that it says in a marked deal may
reach its author. Practice deals are no secret: they are the same in every marking.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from arena.files.text import write_private
from arena.lab.review.reviewing import Habit, review
from arena.marking.matches import OWN_NAME, BotOutput, MarkingJob, play_match
from arena.records.match_json import to_json
from arena.referee.seating import balanced_deals
from arena.web.replay.pages import MoveMark
from engine import InputError

SAMPLES, TURNS, SECONDS = 100, 60, 1.7
"""Fewer guesses and choices than `arena review` takes, since a whole class is reviewed."""
MISTAKES_SHOWN = 5


@dataclass(frozen=True)
class Practice:
    match: dict[str, Any]
    """As JSON. The hand-in is its first entrant."""
    output: BotOutput
    mistakes: tuple[MoveMark, ...] = ()
    habits: tuple[Habit, ...] = ()
    """Both come costliest first. A game that cannot be reviewed has neither."""
    unreviewed: str = ""
    """Then why not."""

    @classmethod
    def read(cls, file: Path) -> "Practice":
        return TypeAdapter(cls).validate_json(file.read_bytes())

    def write(self, file: Path) -> None:
        write_private(file, TypeAdapter(Practice).dump_json(self).decode())


def practise(job: MarkingJob) -> Practice:
    """Play the opponents of a marked job, on other cards, and review the hand-in's moves."""
    terms = replace(job.terms, deals=balanced_deals(job.terms.setup.players))
    played = play_match(replace(job, round=0, cards="", terms=terms))  # marked rounds count from 1
    match = played.record
    practice = Practice(to_json(match), played.output)
    try:
        found = review(match, OWN_NAME, samples=SAMPLES, most_turns=TURNS, seconds=SECONDS)
    except InputError as error:
        return replace(practice, unreviewed=str(error))
    mistakes = [
        MoveMark(match.id, each.position.deal, each.position.at_move, 0, str(each))
        for each in found.mistakes[:MISTAKES_SHOWN]
    ]
    return replace(practice, mistakes=tuple(mistakes), habits=found.habits)
