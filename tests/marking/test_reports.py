"""Grades, gaps and sheets."""

import csv

import pytest

from arena.files.roster import class_list
from arena.marking.joining import Student
from arena.marking.reports.mark_sheets import GradeColumn, marks_sheet
from arena.marking.reports.marks import Bands, Estimate, Mark, gap, gap_of_zero
from arena.marking.state import HandIn
from engine import InputError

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


def test_a_zeros_gap_is_the_baselines_own_range():
    baseline = Estimate(0.528, 0.421, 0.632)
    assert gap_of_zero(Estimate(0, 0, 0), baseline) == Estimate(-0.528, -0.632, -0.421)


def test_a_forfeit_does_not_hide_the_luck_of_the_deals():
    # Both matches have a gap of -0.5, but their deals' standard error is 0.189.
    assert gap([None, [0] * 4], [[1, 0, 1, 0]] * 2) == Estimate(-0.5, -0.8108, -0.1892)


def uploaded(text, heading="Lab", grades=None, out_of=None):
    """Ann has scored 7/12, Bob is in doubt, and the others handed in nothing."""
    people, marks, notes = class_list(text, "list", None, lambda _: None), [], []
    bands = Bands.parse(grades)
    for row in people.people:
        score = {"Ann": Estimate(0.5833, 0, 1), "Bob": None}.get(row.person.name, Estimate(0, 0, 0))
        student = Student(row, HandIn("b", "Ann") if row.person.name == "Ann" else None)
        marks.append(Mark(student, score, grade=score and bands.grade(score.value)))
    sheet = GradeColumn.of(people, heading, bands, out_of).filled(marks, notes.append)
    return sheet.removeprefix("\ufeff"), notes[0]


@pytest.mark.parametrize(
    ("text", "heading", "before", "after"),
    [
        ("Full name;Grade;Maximum Grade;Last modified\nAnn;{};20,00;-\n", None, "", '"11,67"'),
        ("Identifiant,Nom complet,Note,Note maximale\nParticipant 7,Ann,{},20", None, "3", "11.67"),
        ("Student,ID,Lab (77)\n    Points Possible,,20\nAnn,1,{}\n", "lab", "", "11.67"),
        ('"Name"\t"Lab [Total Pts: 20 Score] |1"\n"Ann"\t{}\n', "Lab", '"Needs Grading"', "11.67"),
        ("Name,Lab Points Grade <Numeric MaxPoints:20 Weight:1>,E\nAnn,{},#", "Lab", "", "11.67"),
        ("Name,SID,Total Score,Max Points\nAnn,1,{},20.0\n", "Total Score", "0.0", "11.67"),
        ("Name,Lab,Lab - Max Points,Quiz - Max Points\nAnn,{},20.0,5.0\n", "Lab", "", "11.67"),
        ("Name,Max Points,1: Lab (20.0 pts)\nAnn,50,{}\n", "1: Lab", "", "11.67"),
        ("Name,Lab (out of 20)\nAnn,{}\n", "Lab", "", "11.67"),
        ("Name,Lab 2 /20\nAnn,{}\n", "Lab", "", "11.67"),
        ("Name;Quiz;Lab (20 points)\nAnn;3,5;{}\n", "Lab", "", '"11,67"'),
        ("Name,Lab\nMax points,20\nAnn,{}\nAverage,\n", "Lab", "", "11.67"),
        ("Étudiant;ID;Lab (7)\n Points possibles;;20,00\nAnn;1;{}\n", "Lab", "", '"11,67"'),
        ("Name,Lab (7),Lab 2 (8)\nPoints Possible,20,5\nAnn,{},\n", "Lab", "", "11.67"),
        (
            'Class 9\n\nName,A,Lab Max Points,Lab\n Ann , "=a,""\nb" ,20{}\n,,,\n',
            "Lab",
            "",
            ",11.67",
        ),
    ],
    ids=range(15),
)
def test_a_sheet_comes_back_with_one_cell_changed_to_its_own_scale(text, heading, before, after):
    assert uploaded(text.format(before), heading)[0] == text.format(after)


@pytest.mark.parametrize(("own", "now"), [("EX", "EX"), ("4", "11.67")])
def test_no_doubt_or_absence_replaces_a_cell_and_nothing_replaces_an_excuse(own, now):
    text = "Student,Lab\nPoints Possible,20\nAnn,{}\nBob,\nCy,EX\nDee,15\nEli,{}\n"
    sheet, note = uploaded(text.format(own, ""))
    assert sheet == text.format(now, "0.0")
    assert '"EX" for "Cy" and "15" for "Dee". It has no new mark for "Bob"' in note


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("Name,Lab\nAnn,\n", {}, "give --out-of"),
        ("Name,Quiz,Max Points,Lab\nAnn,3,5,\n", {}, "give --out-of"),
        ("Name,Lab [Total Pts: 20 Percentage] |1\nAnn,\n", {}, "give --out-of"),
        ("Name,Lab due 5/20\nAnn,\n", {}, "give --out-of"),
        ("Name,ID number\nAnn,7\n", {"heading": "ID", "out_of": 20}, "says who people are"),
        ('Name,Lab,Max Points\nAnn,,"1,000"\n', {}, "give --out-of"),
        ("Name,Lab,Max Points\nAnn,,20\nBob,,10\n", {}, "give --out-of"),
        ("Name,Lab,Max Points\nAnn,,20\n", {"out_of": 10}, "out of 20"),
        ("Name,Lab,Max Points\nAnn,,20\n", {"grades": "100=0.5,0=0"}, "gives 100"),
    ],
)
def test_a_scale_in_doubt_is_refused(text, more, message):
    with pytest.raises(InputError, match=message):
        uploaded(text, **more)


@pytest.mark.parametrize(("more", "mark"), [({"out_of": 12}, "7.0"), ({"grades": "P=0"}, "P")])
def test_the_teacher_can_give_the_scale(more, mark):
    assert uploaded("Name,Lab\nAnn,\n", **more)[0] == f"Name,Lab\nAnn,{mark}\n"


def test_the_marks_keep_every_column_of_the_class_list_and_hold_no_formula():
    people, marks = marked(CANVAS)
    [row] = csv.DictReader(marks_sheet(marks, people).removeprefix("\ufeff").splitlines())
    assert (row["Lab 1 (98)"], row["ID"], row["arena_id"]) == ("3", "7", "7")
    assert (row["score"], row["problem"]) == ("0.55", "'=1")
