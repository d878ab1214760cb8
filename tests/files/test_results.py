import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.files.results import read_results
from arena.files.text import decode
from arena.records.match_sheets import write_utf8_sheet
from engine import InputError

HEADER = "match,bot,place\n"


@pytest.mark.parametrize("again", ["zoë b", "ZOË  B", "Zoe\u0308 B", "Ｚoë\xa0B"])
def test_a_name_typed_another_way_is_the_same_bot(again):
    matches = read_results(f"{HEADER}1,Zoë B,1\n1,cy,2\n2,{again},2\n2,cy,1\n", "r.csv")
    assert matches == [[("Zoë B", 1), ("cy", 2)], [("Zoë B", 2), ("cy", 1)]]


@pytest.mark.parametrize("name", ["\x1b[32mann", '"a\nb"', "a" * 201])
def test_a_name_with_control_codes_or_of_great_length_is_refused(name):
    with pytest.raises(InputError, match=r"r\.csv, line 2: bot .* is not a name"):
        read_results(f"{HEADER}1,{name},1\n1,cy,2\n", "r.csv")


def test_a_match_of_over_a_hundred_bots_is_refused():
    with pytest.raises(InputError, match="needs 2 to 100 bots, and has 101"):
        read_results(HEADER + "".join(f"1,b{i},1\n" for i in range(101)), "r.csv")


MATCH = st.dictionaries(st.text("abé1", min_size=1, max_size=3), st.integers(1, 5), min_size=2)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(MATCH, min_size=1, max_size=3),
    st.sampled_from([",", ";", "\t", " , "]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    st.permutations(range(3)),
)
def test_results_read_the_same_however_they_are_saved(matches, separator, end, encoding, order):
    rows = [(str(n), b, str(p)) for n, match in enumerate(matches) for b, p in match.items()]
    lines = [separator.join(row[i] for i in order) for row in [("Match", "Bot", "Place"), *rows]]
    text = decode(end.join(lines).encode(encoding))
    assert read_results(text, "r.csv") == [list(match.items()) for match in matches]


EXPORT = """match,bot,place,pool,status,rated
m1,ann,1,duels,finished,false
m1,stand-in,2,duels,finished,false
m1,stand-in,2,duels,finished,false
m2,ann,,duels,void,false
m2,bob,,duels,void,false
m3,ann,2,duels,finished,true
m3,bob,1,duels,finished,true
m4,ann,1,duels,finished,FALSE
m4,bob,3,duels,finished,FALSE
m4,stand-in,2,duels,finished,FALSE
m5,ann,1,other,finished,true
m5,cy,2,other,finished,true
"""


def test_an_export_gives_its_rated_matches_and_says_what_was_left_out():
    notes = []
    matches = read_results(EXPORT, "r.csv", note=notes.append)
    assert matches == [[("ann", 2), ("bob", 1)], [("ann", 1), ("cy", 2)]]
    assert "2 pools are rated together" in notes[0]
    assert "1 void and 2 unrated" in notes[1]


def test_unrated_matches_of_one_pool_count_on_request_without_the_stand_in():
    matches = read_results(EXPORT, "r.csv", pool="Duels", unrated=True)
    assert matches == [[("ann", 2), ("bob", 1)], [("ann", 1), ("bob", 3)]]


@pytest.mark.parametrize(
    ("text", "pool", "message"),
    [
        (EXPORT, "dules", 'choose "duels" or "other"'),
        (EXPORT.replace("true", "false"), None, "no match counts, with 1 void and 4 unrated"),
        (EXPORT.replace("void,false", "finished,true"), None, "line 5: the place cell is empty"),
    ],
)
def test_an_export_that_cannot_be_rated_says_why(text, pool, message):
    with pytest.raises(InputError, match=message):
        read_results(text, "r.csv", pool)


def test_names_that_an_export_guards_come_back_as_they_were():
    names, sheet = ["=1+1", "'=1+1", "-ann", "@bob", "'cy", "a;b"], io.StringIO()
    write_utf8_sheet(sheet, ["match", "bot", "place"], [("m1", name, 1) for name in names])
    assert read_results(sheet.getvalue(), "r.csv") == [[(name, 1) for name in names]]


def test_a_name_with_a_stray_full_stop_is_pointed_out():
    notes = []
    read_results(f"{HEADER}1,ann,1\n1,cy,2\n2,Ann.,1\n2,cy,2\n", "r.csv", note=notes.append)
    assert notes == ['"ann" and "Ann." are rated as two bots. Is one a slip?']
