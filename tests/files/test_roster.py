import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.people import Person
from arena.files.roster import read_class_list, roster_from_text, token_sheet
from engine import InputError

ANN, ZOE = Person("", "Ann Lee", "ann@example.org"), Person("", "Zoë Sum", "zoe@example.org")
CLEAN = "name,email\nAnn Lee,ann@example.org\nZoë Sum,zoe@example.org\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "class.csv").write_bytes(text.encode(encoding))
        return [each.person for each in read_class_list(tmp_path / "class.csv").people]

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Class 9b,\n\n" + CLEAN.replace("name,email", " Full Name , E-Mail") + ",\n", "utf-8"),
        (CLEAN + "Total,2\nExported on 1 May 2030\n", "utf-8"),
        (
            "ID,Surname,First name,Email address\n"
            "1,Lee,Ann,ann@example.org\n2,Sum,Zoë,zoe@example.org",
            "utf-8",
        ),
        ("Name,Surname,Email\nAnn,Lee,ann@example.org\nZoë,Sum,zoe@example.org", "utf-8"),
    ],
    ids=range(7),
)
def test_a_class_list_reads_the_same_however_it_was_saved(read, text, encoding):
    assert read(text, encoding) == [ANN, ZOE]


@pytest.mark.parametrize(
    ("row", "person"),
    [("Jan van Dijk,", Person(name="Jan van Dijk")), ("Sum,s@x.org", Person("", "Sum", "s@x.org"))],
)
def test_the_last_person_is_not_taken_for_a_footer(read, row, person):
    assert read(CLEAN + row) == [ANN, ZOE, person]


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
    assert read(sheet) == [person]


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["owner,email", "name;email", "first name,surname", "email"]),
    st.lists(st.sampled_from([*'aAé ,;"\n\t\x1b=@', "a@b.org", "Total"]), max_size=12),
)
def test_any_class_list_gives_distinct_people_or_an_input_error(header, pieces):
    try:
        people = roster_from_text(f"{header}\n{''.join(pieces)}", "class.csv")
    except InputError as error:
        assert str(error).startswith("class.csv")
        assert str(error).isprintable()
    else:
        known_as = [person.owner or person.email or person.name for person in people]
        assert all(who and who.isprintable() for who in known_as)
        assert len({who.lower() for who in known_as}) == len(people) > 0
