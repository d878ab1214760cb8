"""Whose each hand-in is, on each platform and from one run to the next."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.files.archives import Packed
from arena.files.roster import class_list
from arena.marking.intake.admitting import Wishes, admit
from arena.marking.joining import join
from arena.marking.platforms import Delivered
from arena.marking.state import HandIn, MarkingState

DOUBT = "?"
MOODLE = """Identifier,Full name,ID number,Group
Participant 11,Ann Lee,55,Team Red
Participant 12,Bob Ray,77,Team_Blue
Participant 13,Cy Dunn,,Team Red
"""
CANVAS = """Student,ID,SIS User ID,Section,Group
"Lee, Ann",11,S1,A,Team Red
"Ray, Bob",12,S2,A,Team_Blue
"Dunn, Cy",13,S3,A,Team Red
"""
LOGINS = """OrgDefinedId,Username,Last Name,First Name,Email,Group
#011,#a_lee,Lee,Ann,ann@x.org,Team Red
#012,#lee,Ray,Bob,bob@x.org,Team_Blue
#013,#cdunn,Dunn,Cy,cy@x.org,Team Red
"""
NUMBERS = "Name,ID number\nAnn Lee,55\nBob Ray,77\nCy Dunn,78\n"
ATTEMPT = "_attempt_2030-03-01-10-00-0"
GRADESCOPE = """---
submission_1:
  :submitters:
  - :name: Ann Lee
    :sid: '011'
    :email: other@x.org
  - :name: Cy Dunn
    :sid:
    :email: cy@x.org
  :created_at: !ruby/object:Time 2030-03-01 10:00:00 Z
"""


def moodle(*names):
    return {f"{name}_assignsubmission_file/{n}.py": None for n, name in enumerate(names)}


CASES = {
    "Moodle": (MOODLE, moodle("Ann Lee_11", "Bob Ray_12"), ["0", "1", None]),
    "Moodle's group id is nobody's": (MOODLE, moodle("Team Red_12"), ["0", None, "0"]),
    "an older Moodle's group": (MOODLE, moodle("Team Red-Cy Dunn_13"), [None, None, "0"]),
    "a group with no column": (NUMBERS, moodle("Team Red_77"), [DOUBT] * 3),
    "Moodle's default group": (MOODLE, moodle("Default group"), [DOUBT] * 3),
    "blind marking": ("Identifier\nParticipant 1\n", moodle("Participant_1"), ["0"]),
    "id and name disagree": (NUMBERS, moodle("Ann Lee_77", "Cy Dunn_9"), [DOUBT, DOUBT, "1"]),
    "another's other id": (MOODLE.replace("11", "77"), moodle("Ann Lee_77"), ["0", None, None]),
    "an unlisted namesake": (MOODLE, moodle("Ann Lee_11", "Ann Lee_9"), ["0", DOUBT, DOUBT]),
    "another id": (MOODLE, moodle("Ann Lee_11", "Bob Ray_9"), ["0", DOUBT, DOUBT]),
    "two of one name": ('name\n"Lee, Ann"\n', moodle("Ann Lee_1", "Ann Lee_2"), [DOUBT]),
    **{
        f"the id {id}": (f'Student id,Name\n"{id}",A\n', moodle("A_12345", "A_12346"), ["0", "1"])
        for id in ("12345.0", "12,345", "12 345", "012345", "1.2345E+04")
    },
    "Canvas": (
        CANVAS,
        {"leeann_LATE_11_7_0-1.py": None, "raybob_12_8_1.py": None, "dunncy_13_link.html": ""},
        ["0", "1", "No bot"],
    ),
    "Canvas groups": (
        CANVAS,
        {"teamred_13_7_0.py": None, "team_blue_12_8_1.py": None},
        ["0", "1", "0"],
    ),
    "Blackboard": (
        LOGINS,
        {
            f"Lab_1_2_a_lee{ATTEMPT}1_0.py": None,
            f"Lab_1_2_a_lee{ATTEMPT}2_1.py": None,
            f"Lab_1_2_a_lee{ATTEMPT}2.txt": "Name: Ann Lee (a_lee)\r\nAssignment: Lab:1/2\r\n",
            f"Lab_1_2_cdunn{ATTEMPT}1.txt": "",
        },
        ["1", None, "It has no files"],
    ),
    "Blackboard groups": (
        LOGINS,
        {
            f"Lab_Team_Blue{ATTEMPT}1_0.py": None,
            f"Lab_Team_Blue{ATTEMPT}1.txt": "Name: Team_Blue\nAssignment: Lab\n",
        },
        [None, "0", None],
    ),
    "Brightspace": (
        LOGINS,
        {
            "501-9 - Ann Lee - May 8, 2030 1104 PM/0.py": None,
            "501-9 - Ann Lee - May 8, 2030 115 PM/1.py": None,
            "502-9 - lee Bob Ray - May 8, 2030 100 PM - 2.py": None,
            "503-9 - Cy Dunn - 8 mai 2030 1300/3.py": None,
            "503-9 - Cy Dunn - 9 avr. 2030 1300/4.py": None,
            "index.html": "",
        },
        ["0", "2", DOUBT],
    ),
    "Brightspace groups": (
        LOGINS,
        {
            "7-9 - Team Red - Cy Dunn - May 9, 2030 930 AM/0.py": None,
            "7-9 - Team Red - Ann Lee - May 10, 2030 930 AM/1.py": None,
        },
        ["1", None, "1"],
    ),
    "Gradescope": (
        LOGINS,
        {
            "assignment_1_export/submission_1/0.py": None,
            "assignment_1_export/submission_metadata.yml": GRADESCOPE,
        },
        ["0", None, "0"],
    ),
    "folders that look like Canvas's files": (
        LOGINS,
        {"lab_1_2_bot-a_lee/0.py": None, "lab_1_2_bot-cdunn/1.py": None},
        ["0", None, "1"],
    ),
    "a group named like a member": (
        "id,name,group\n7,Ann,7\n8,Bob,7\n",
        {"7/0.py": None},
        [DOUBT] * 2,
    ),
    "a name inside a stranger's": ("id,name\n7,Joanne Leeson\n", moodle("Ann Lee_7"), [DOUBT]),
    "a short first name": ("id,name\n7,Christopher Lee\n", moodle("Chris Lee_7"), ["0"]),
    "an id that fits by chance, with no name to check": (
        "student number\n77\n55\n",
        moodle("Ann Lee_77", "Bob Ray_9"),
        [DOUBT] * 2,
    ),
    "vowel signs": ("name\nराना\nがき\n", {"रीना/0.py": None, "かき/1.py": None}, [DOUBT] * 2),
    "letters with a stroke": ("name\nSøren Łoś\n", {"Soren Los/0.py": None}, ["0"]),
    "a double surname is no login": (
        "name,login\nTom Jones,jones\nMary Smith-Jones,msj\n",
        {"smith-jones/0.py": None, "Zed/1.py": None},
        [DOUBT] * 2,
    ),
    "numbered groups, and several to a cell": (
        "name,groups\nAnn,3.0\nBob,Tutorial A; Blue\nCy,4\n",
        moodle("Group 3_5", "Blue_6"),
        ["0", "1", None],
    ),
    "a student's file that is no bot": (
        LOGINS,
        {"Ann Lee.java": "", "lee.py.txt": None, "cdunn.rar": "", "list.txt": ""},
        ["No bot", DOUBT, DOUBT],
    ),
    "a last attempt with only the report": (
        LOGINS,
        {
            "501-9 - Ann Lee - May 8, 2030 1104 PM/0.py": None,
            "501-9 - Ann Lee - May 8, 2030 1105 PM/report.pdf": "",
        },
        [DOUBT, None, None],
    ),
    "Canvas's test student": (
        CANVAS + '"Student, Test",14,,A,\n',
        {"leeann_11_7_0.py": None, "studenttest_14_8_1.py": None},
        ["0", None, None, "1"],
    ),
    "names and logins": (LOGINS, {"Ann Lee/0.py": None, "cdunn/1.py": None}, ["0", None, "1"]),
    "GitHub Classroom": (
        "identifier,github_username,name\ns1,pia-dev,Pia\ns2,dev,\n",
        {"lab-submissions/lab-pia-dev/src/0.py": None, "lab-submissions/lab-dev/src/1.py": None},
        ["0", "1"],
    ),
}


@pytest.mark.parametrize(("people", "files", "right"), CASES.values(), ids=CASES)
def test_each_row_gets_its_own_hand_in_or_a_doubt(look, bot, people, files, right):
    found = look({name: bot() if text is None else text for name, text in files.items()}, people)
    for student, (_, _, got), wanted in zip(look.students, found, right, strict=False):
        if wanted in (DOUBT, None):
            assert bool(student.doubt) == bool(wanted) == bool(got)
        else:
            assert got.startswith(wanted)
    if DOUBT not in right:
        assert len(found) == len(right)


@pytest.mark.parametrize("inside", ["src/mine.py", "final.zip", "Bob Ray.zip"])
def test_a_late_folder_with_a_students_name_is_theirs_whatever_it_holds(look, bot, zipped, inside):
    data = zipped({"mine.py": bot()}) if inside.endswith(".zip") else bot()
    ann, bob, _ = look({f"Ann Lee/{inside}": data}, LOGINS)
    assert (ann[2], bob[2]) == ("mine.py:B", None)


def test_a_download_with_a_students_name_is_theirs_unless_it_holds_a_class(look, bot):
    people = "name\nIn\nAnn\nBob\n"  # it is in.zip
    assert [own for _, _, own in look({"a.py": bot(), "b.py": ""}, people)] == [
        "a.py:B",
        None,
        None,
    ]
    assert look({"ann.py": bot(), "bob.py": bot()}, people)[:2] == [
        ("In", "", None),
        ("Ann", "", "ann.py:B"),
    ]


def test_a_groups_number_is_not_shown_as_a_members_id(look, bot):
    files = {"Red_5_assignsubmission_file/0.py": bot()}
    assert look(files, "email,group\na@x.org,Red\n") == [("a@x.org", "", "0.py:B")]


def test_canvas_names_nobody_in_anonymous_marking(look, bot):
    files = {"anon_Ab3xZ_1_bot.py": bot(), "anon_Ab3xZ_2_my_tables.py": ""}
    assert look(files | {"LATE_anon_Kd82m_3_bot.py": bot()}) == [
        (id, id, "bot.py:B") for id in ("anon_Ab3xZ", "anon_Kd82m")
    ]


def test_canvas_renames_any_file_that_is_sent_again(look, bot):
    again = ["w-1.json", "plan-3f2b8c1e-7a44-4d0e-9b6a-52c1d8e07f19.py", "Makefile-2"]
    own = ["level-2.txt", "layer-1.bin", "layer-2.bin"]
    files = {f"ann_1_7_{name}": "" for name in (*again, *own)}
    look(files | {"ann_1_8_bot.py": bot("open('level-2.txt')")})
    restored = {note.split('"')[3] for note in look.students[0].hand_in.notes}
    assert restored == {"w.json", "plan.py", "Makefile"}


NAMES = ["Ann Lee", "Bob Lee", "Cy Dunn", "Dee Fox"]
PEOPLE = st.lists(st.tuples(st.sampled_from(NAMES), st.integers(1, 6)), min_size=1, max_size=5)


@settings(derandomize=True, deadline=None)
@given(PEOPLE.map(lambda rows: {id: name for name, id in rows}), PEOPLE)
def test_nobody_gets_a_strangers_mark_or_a_zero_while_a_hand_in_is_left(rows, authors):
    text = "student id,name\n" + "".join(f"{id},{name}\n" for id, name in rows.items())
    hand_ins = [HandIn(f"h{n}", name, str(id)) for n, (name, id) in enumerate(authors)]
    students = join(class_list(text, "", None, print).people, hand_ins, print)
    own, left = students[: len(rows)], students[len(rows) :]
    assert sorted(s.hand_in.bot for s in students if s.hand_in) == [h.bot for h in hand_ins]
    for student in own:
        if hand_in := student.hand_in:
            assert hand_in.name == student.name == rows.get(int(hand_in.id), student.name)
        else:
            assert bool(student.doubt) == bool(left)


def test_the_note_on_a_stray_hand_in_says_how_absentees_get_their_zeros():
    hand_ins, notes = [HandIn("h1", "Ann Lee", "55"), HandIn("h2", "Zed Guest", "9")], []

    def doubts(text):
        students = join(class_list(text, "", None, print).people, hand_ins, notes.append)
        return [student.name for student in students if student.doubt]

    assert doubts(NUMBERS) == ["Bob Ray", "Cy Dunn"]
    assert doubts(f"{NUMBERS}Zed Guest,9\n") == []
    [note] = notes
    assert "Zed Guest (9)" in note and "add a row with its name and id" in note
    assert "again with --roster" in note


@pytest.fixture
def deliver(tmp_path, bot):
    """Runs of one marking. Each gives the bot that then counts for Ann."""
    known, notes = [], []

    def deliver(name, id, bot_name, rows=LOGINS, **wishes):
        file = Packed(("bot.py",), lambda: io.BytesIO(bot(name=bot_name).encode()))
        new = [Delivered(name, id, [file])]
        people = class_list(rows, "", None, print).people
        state = MarkingState(hand_ins=known)
        known[:] = admit(new, state, people, Wishes(**wishes), tmp_path, None, notes.append)
        ann = join(people, known, notes.append)[0]
        return DOUBT if ann.doubt else str(ann.hand_in.launch).removeprefix("bot.py:")

    deliver.notes = notes
    return deliver


@pytest.mark.parametrize(("name", "id"), [("leeann", "11"), ("Ann Lee", ""), ("a_lee", "")])
def test_a_file_that_was_replaced_returns_only_if_asked(deliver, name, id):
    assert deliver("leeann", "11", "Broken") == "Broken"
    assert deliver(name, id, "Mended") == "Mended"
    deliver.notes.clear()
    assert deliver("leeann", "11", "Broken") == "Mended"
    assert "newer" in deliver.notes[0]
    assert deliver("leeann", "11", "Broken", restored=["11"]) == "Broken"


def test_a_later_hand_in_with_the_same_number_and_another_name_replaces_nothing(deliver):
    deliver("Ann Lee", "11", "Hers")
    assert deliver("Team Green", "11", "Theirs") == "Hers"


def test_a_file_by_email_replaces_nothing_if_two_people_have_its_name(deliver):
    rows = "id,name\n11,Ann Lee\n12,Ann Lee\n"
    assert deliver("Ann Lee", "11", "Hers", rows) == "Hers"
    assert deliver("Ann Lee", "", "Whose", rows) == DOUBT
    assert deliver("Ann Lee", "11", "Hers", rows, restored=["11"]) == "Hers"


TEAMS = "Name,Team\nAnn Lee,3\nBob Ray,3.0\nCy Dunn,Équipe B\nDi Fox,-\nEd Orr,-\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Ann Lee": "a", "Di Fox": "d"}, ["a", "a", None, "d", None]),
        ({"Group 3": "a", "equipe_b": "c"}, ["a", "a", "c", None, None]),
        ({"Ann Lee": "a", "Bob Ray": "a", "3": "a"}, ["a", "a", None, None, None]),
        ({"Ann Lee": "a", "Bob Ray": "b"}, [DOUBT, DOUBT, None, None, None]),
        ({"Ann Lee": "a", "Team 3": "b"}, [DOUBT] * 5),
    ],
)
def test_a_team_shares_what_any_member_handed_in_unless_two_differ(files, expected):
    people = class_list(TEAMS, "class.csv", {}, print).people
    hand_ins = [HandIn(name, name, file_hash=own) for name, own in files.items()]
    students = join(people, hand_ins, print)[:5]
    assert [s.name for s in students] == [row.person.name for row in people]
    assert [DOUBT if s.doubt else s.hand_in and s.hand_in.file_hash for s in students] == expected
