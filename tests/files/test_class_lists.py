"""Class lists and results as platforms, forms and spreadsheets deliver them."""

import io

import pytest
from openpyxl import Workbook

from arena.competition.people import Person
from arena.files.headings import parse_columns
from arena.files.results import read_results
from arena.files.roster import read_class_list
from arena.records.gradebook import write_fixtures, write_gradebook
from arena.settings.tournament_file import read_roster
from arena.v1 import tournaments_pb2 as pb
from engine import InputError
from engine.text import printable

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Assignment 2 (9981),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,100.00,(read only)
"Lee, Ann",1001,S123456,alee@example.org,CS101,,
"Ray, Bob",1002,S123457,bray,CS101,,
"Student, Test",1099,,a1b2c3,CS101,,
"""


@pytest.fixture
def read(tmp_path):
    def read(data, **flags):
        (tmp_path / "list").write_bytes(data.encode() if isinstance(data, str) else data)
        notes = []
        found = read_class_list(tmp_path / "list", note=notes.append, **flags)
        return [each.person for each in found.people], "\n".join(notes)

    return read


def test_a_gradebook_gives_its_students_with_their_ids_and_says_what_it_left_out(read):
    people, notes = read(CANVAS)
    assert people == [
        Person("", "Lee, Ann", "alee@example.org", "S123456"),
        Person("", "Ray, Bob", "", "S123457", "bray"),
    ]
    assert all(row in notes for row in ("Manual Posting", "Points Possible", "Student, Test"))


def test_people_with_no_name_are_kept_by_their_id(read):
    text = "identifier,github_username,github_id,name\ns1,pia-dev,91,Pia\ns2,orrin,92,\ns3,,,\n"
    assert [(p.id, p.login) for p in read(text)[0]] == [
        ("s1", "pia-dev"),
        ("s2", "orrin"),
        ("s3", ""),
    ]


def test_a_forms_questions_are_headings_and_a_later_answer_stands(read):
    header = "Timestamp,Email Address,What is your name?,Choose a nickname\n"
    people, notes = read(header + "1,g@x.org,Gus,gus\n2,i@x.org,Ida,ida\n3,g@x.org,Gus Neil,gn\n")
    assert people == [Person("ida", "Ida", "i@x.org"), Person("gn", "Gus Neil", "g@x.org")]
    assert "line 2 is left out" in notes
    with pytest.raises(InputError, match="line 2 too"):
        read(header + "1,home@x.org,Gus,gus\n2,home@x.org,Ida,ida\n")


def test_a_stand_in_for_an_address_joins_nobody(read):
    people, notes = read("name,email\nAnn,n/a\nBob,n/a\n")
    assert people == [Person(name="Ann"), Person(name="Bob")]
    assert '"n/a", which is no email address' in notes


@pytest.mark.parametrize("header", ["Vorname;Nachname;E-Mail-Adresse", "Prénom;Nom;Courriel"])
def test_headings_in_other_languages_are_read(read, header):
    assert read(f"{header}\nZoë;Müller;z@x.org\n")[0] == [Person("", "Zoë Müller", "z@x.org")]


def test_unknown_headings_are_listed_and_can_be_mapped(read):
    with pytest.raises(InputError, match=r'"Oppilas" and "Posti".*--column'):
        read("Oppilas,Posti\nAino,a@x.org\n")
    columns = parse_columns(["name=oppilas", "Email = Posti"])
    assert read("Oppilas,Posti\nAino,a@x.org\n", columns=columns)[0] == [
        Person("", "Aino", "a@x.org")
    ]


def test_a_workbook_is_read_with_whole_numbers_whole(read):
    book, file = Workbook(), io.BytesIO()
    for row in (["Class 9b"], [], ["Name", "Student ID"], ["Łukasz, Jr.", 20301.0]):
        book.active.append(row)
    book.create_sheet("Old").append(["Name"])
    book.save(file)
    people, notes = read(file.getvalue())
    assert people == [Person(name="Łukasz, Jr.", id="20301")]
    assert 'not "Old"' in notes
    with pytest.raises(InputError, match="cannot be read"):
        read(file.getvalue()[:200])


@pytest.mark.parametrize(
    ("name", "encoding"), [("Łukasz", "cp1250"), ("Ирина", "cp1251"), ("Zoë", "mac-roman")]
)
def test_an_old_encoding_gets_a_warning_and_a_flag(read, name, encoding):
    data = f"name\n{name}\n".encode(encoding)
    assert "--encoding" in read(data)[1]
    assert read(data, encoding=encoding) == ([Person(name=name)], "")


def test_a_joined_emoji_is_kept_in_a_name(read):
    name = "Ada 👩\u200d🔬"
    assert read(f"owner,name\n{name},{name}\n")[0] == [Person(name, name)]
    assert read_roster(f"bot,owner\n{name},{name}\n", "r.csv")[0].owner == name


def test_standings_with_accents_have_the_mark_that_excel_needs():
    sheet = io.StringIO()
    write_gradebook(sheet, pb.GetTournamentResponse(standings=[pb.Standing(bot="Zoë")]))
    assert sheet.getvalue().startswith("\ufeffplace,")


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("Heat,Position,Driver,Points\nNorth,2,b,18\nNorth,1,a,25\n", {"a": 1, "b": 2}),
        ("winner_name,loser_name\na,b\n", {"a": 1, "b": 2}),
        ("team1name,team2name,team1wins,team2wins\nb,a,0,3\nTotal,,0,3\n", {"a": 1, "b": 2}),
        ("Home;Away;Home goals;Away goals\nb;a;2;2\n", {"a": 1, "b": 1}),
        ("Date,Winner,Loser,Draw\n1,a,b,Yes\n", {"a": 1, "b": 1}),
        ("Date,Winner,Loser,Draw\n1,a,b,\n", {"a": 1, "b": 2}),
        ("Winner,Loser,Result\na,b,Tie\n", {"a": 1, "b": 1}),
        ("Winner,Loser,Winner score,Loser score\na,b,2,2\n", {"a": 1, "b": 1}),
        ("Winner,Loser,Score,Draw\na,b,2-2,no\n", {"a": 1, "b": 2}),
        ("player1,player2,p1_points,p2_points\nb,a,0,3\nb,c,,\n", {"a": 1, "b": 2}),
        ("Round,Team 1,FT,Team 2\n1,b,9–10,a\n", {"a": 1, "b": 2}),
        ("White,Black,Result\nb,a,1/2-1/2\n", {"a": 1, "b": 1}),
        ("Player A,Player B,Winner\nb,a,A\n", {"a": 1, "b": 2}),
        ("match,bot,points\n1,b,9\n1,a,10\n", {"a": 1, "b": 2}),
        ("match,bot,place\n1,a,1\n1,b,2\n1,c,NC\n1,d,DNF\n", {"a": 1, "b": 2, "c": 3, "d": 3}),
    ],
)
def test_results_are_read_in_their_usual_shapes(text, places):
    assert [dict(match) for match in read_results(text, "r.csv")] == [places]


@pytest.mark.parametrize("text", ["winner,loser\na,b\nc,\n", "heat,bot,pos\n1,a,1\n2,,\n1,b,2\n"])
def test_a_row_with_no_result_is_left_out_with_a_note(text):
    notes = []
    assert read_results(text, "r.csv", note=notes.append) == [[("a", 1), ("b", 2)]]
    assert "Left out 1 row(s) with no result, from line 3." in notes


def test_points_under_the_heading_place_are_refused():
    with pytest.raises(InputError, match="seems to hold points"):
        read_results("match,bot,place\n1,a,25\n1,b,18\n2,a,25\n2,b,18\n", "r.csv")


def test_a_tournaments_own_fixtures_are_rated_with_a_forfeit_last():
    reply, sheet = pb.GetTournamentResponse(), io.StringIO()
    played = reply.fixtures.add(key="r1-t1", round=1, table=1, match_id="m1", deals=12)
    for bot, points, forfeited in (("a", 3, False), ("b", 9, True), ("c", 5, False)):
        played.seats.add(bot=bot, points=points, forfeited=forfeited)
    played.seats.add(bot="never came", forfeited=True)
    reply.fixtures.add(key="r1-t2", round=1, table=2).seats.add(bot="bye")
    write_fixtures(sheet, reply)
    assert read_results(sheet.getvalue(), "r.csv") == [
        [("a", 2), ("b", 3), ("c", 1), ("never came", 3)]
    ]


@pytest.mark.parametrize(
    "name", ["Ann\xa0Lee", "👩\u200d🔬", "山田\u3000太郎", "🏴\U000e0067\U000e007f"]
)
def test_a_name_is_printed_as_text_but_a_control_code_is_not(name):
    assert printable(f"{name}\u202e\x1b", 40) == f"{name}\\u202e\\x1b"
