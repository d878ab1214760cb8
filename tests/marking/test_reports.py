"""Grades, gaps and sheets."""

import csv

import pytest

from arena.files.roster import class_list
from arena.marking.reports.mark_sheets import column_to_fill, marks_sheet, upload_sheet
from arena.marking.reports.marks import Bands, Estimate, Mark, gap
from arena.marking.reports.matching import Student
from engine import InputError

MOODLE = "Identifier;Full name;Grade;Maximum Grade;Last modified\nParticipant 7;Ann;;20,00;-\n"
CANVAS = "Student,ID,SIS Login ID,Lab 1 (98),Lab 2 (99)\n Points Possible,,,5,10\nAnn,7,a,3,\n"


def marked(text):
    people = class_list(text, "list", None, lambda _: None)
    return people, [Mark(Student(people.people[0], None), Estimate(0.55, 0.5, 0.6), problem="=1")]


def test_a_score_gets_the_highest_band_that_it_reaches():
    bands = Bands.parse("F=0; A+ = .6, B=0.45")
    assert [bands.grade(score) for score in (0, 0.449, 0.45, 1)] == ["F", "F", "B", "A+"]


@pytest.mark.parametrize("text", ["A=60,F=0", "A=0.6", "A=0,B=0", "A=0,6,F=0"])
def test_bands_that_leave_a_doubt_are_refused(text):
    with pytest.raises(InputError, match="--grades"):
        Bands.parse(text)


def test_the_luck_that_two_bots_share_leaves_their_gap():
    assert gap([[0.25, 1.0], [0.5, 0.75]], [[0.0, 0.75], [0.25, 0.5]]) == Estimate(0.25, 0.25, 0.25)
    # Gaps of 0.5, 0, 0.5 and 0 have a standard error of 0.1443, and 1.645 of those is 0.2374.
    assert gap([[1, 0.5, 1, 0.5]], [[0.5] * 4]) == Estimate(0.25, 0.0126, 0.4874)


@pytest.mark.parametrize(
    ("text", "heading", "last_row"),
    [(MOODLE, None, "Participant 7;Ann;11.0;20,00;-"), (CANVAS, "lab 2", "Ann,7,a,3,5.5")],
)
def test_the_platforms_sheet_comes_back_with_one_column_filled(text, heading, last_row):
    people, marks = marked(text)
    sheet, replaced = upload_sheet(marks, people.grid, column_to_fill(people.grid, heading))
    assert (sheet.splitlines()[-1].replace('"', ""), replaced) == (last_row, 0)
    assert len(sheet.splitlines()) == len(text.splitlines())


def test_the_marks_keep_every_column_of_the_class_list_and_hold_no_formula():
    people, marks = marked(CANVAS)
    [row] = csv.DictReader(marks_sheet(marks, people).removeprefix("\ufeff").splitlines())
    assert (row["Lab 1 (98)"], row["ID"], row["arena_id"]) == ("3", "7", "7")
    assert (row["score"], row["problem"]) == ("0.55", "'=1")
