"""Class lists as platforms, forms and spreadsheets deliver them."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from arena.competition.people import Person
from arena.files.roster import class_list, parse_columns, read_class_list, token_sheet
from arena.settings.tournament_file import read_roster
from engine import InputError
from engine.text import printable
from tests.texts import is_safe

ANN, ZOE = Person("", "Ann Lee", "ann@example.org"), Person("", "Zoë Sum", "zoe@example.org")
CLEAN = "name,email\nAnn Lee,ann@example.org\nZoë Sum,zoe@example.org\n"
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


def test_an_id_that_a_spreadsheet_has_rounded_joins_nobody(read):
    people, notes = read("id,name\n1.23457E+11,Ann\n1.23457E+11,Bob\n")
    assert people == [Person(name="Ann"), Person(name="Bob")]
    assert 'line 3: left out "1.23457E+11"' in notes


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


@pytest.mark.parametrize(
    "name", ["Ann\xa0Lee", "👩\u200d🔬", "山田\u3000太郎", "🏴\U000e0067\U000e007f"]
)
def test_a_name_is_printed_as_text_but_a_control_code_is_not(name):
    assert printable(f"{name}\u202e\x1b", 40) == f"{name}\\u202e\\x1b"


@pytest.mark.parametrize(
    "text",
    [
        "Class 9b,\n\n" + CLEAN.replace("name,email", " Full Name , E-Mail") + ",\n",
        CLEAN + "Total,2\nExported on 1 May 2030\n",
        "ID,Surname,First name,Email address\n1,Lee,Ann,ann@example.org\n2,Sum,Zoë,zoe@example.org",
        "Name,Surname,Email\nAnn,Lee,ann@example.org\nZoë,Sum,zoe@example.org",
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    ],
    ids=range(5),
)
def test_a_class_list_reads_the_same_however_it_was_saved(read, text):
    assert read(text)[0] == [ANN, ZOE]


@pytest.mark.parametrize(
    ("row", "person"),
    [("Jan van Dijk,", Person(name="Jan van Dijk")), ("Sum,s@x.org", Person("", "Sum", "s@x.org"))],
)
def test_the_last_person_is_not_taken_for_a_footer(read, row, person):
    assert read(CLEAN + row)[0] == [ANN, ZOE, person]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Ann Lee\nBob Ray", "a header row that names name, email or owner"),
        ("name\n", "lists nobody"),
        ("name\nAnn Lee\nBob\nANN LEE", 'line 4: "ANN LEE" is on line 2 too'),
        ("owner\n" + "x" * 41, "line 2: owner name .* is too long"),
        ("id,name\n1,\n2,Bob", "line 2: a person needs"),
        ("name\n" + "".join(f"P{n}\n" for n in range(2_001)), "limit is 2,000 people"),
    ],
    ids=range(6),
)
def test_a_bad_list_is_refused_with_its_line(read, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text)


def test_a_sheet_of_tokens_holds_no_formula_and_can_be_imported_again(read):
    person = Person("@ann", "=1+1", "+ann@example.org")
    sheet = token_sheet([(person, "owner_1")])
    assert sheet.splitlines()[1] == "'@ann,'=1+1,'+ann@example.org,owner_1"
    assert read(sheet)[0] == [person]


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["owner,email", "name;email", "first name,surname", "email"]),
    st.lists(st.sampled_from([*'aAé ,;"\n\t\x1b=@', "a@b.org", "Total"]), max_size=12),
)
def test_any_class_list_gives_distinct_people_or_an_input_error(header, pieces):
    try:
        found = class_list(f"{header}\n{''.join(pieces)}", "class.csv", None, lambda _: None)
        people = [each.person for each in found.people]
    except InputError as error:
        assert str(error).startswith("class.csv")
        assert is_safe(str(error))
    else:
        known_as = [person.owner or person.email or person.name for person in people]
        assert all(who and who.isprintable() for who in known_as)
        assert len({who.lower() for who in known_as}) == len(people) > 0
