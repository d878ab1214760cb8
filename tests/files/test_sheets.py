import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.files.results import read_results
from arena.files.sheets import read_sheet, write_sheet
from engine import InputError

HEADER = "match,bot,place\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "m,ann,1\nm,bob,2\n",
        "match;bot;place\r\nm;ann;1,0\r\nm;bob;2,0",
        "match\tbot\tplace\nm\tann\t1st\nm\tbob\t2nd\n",
        "match|bot|place\nm|ann|1.0\nm|bob|2.0\n",
        "\ufeffsep=;\nmatch;bot;place\nm;ann;1\nm;bob;2\n",
        ' PLACE , "Bot" ,Match\n1, "ann" ,m\n2,bob ,m\n',
        "Results, by match\n\n,,\n" + HEADER + "m,ann,1\n\nm,bob,2\n,,\nSaved on Friday\n",
        HEADER + "m,ann,1\n" + HEADER + "m,bob,2\nTotal,,3\n",
        ',match,note,bot,place,\n,m,"a;b\nc",ann,1,\n,m,,bob,2,\n',
    ],
)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(text):
    assert read_results(text, "r.csv") == [[("ann", 1), ("bob", 2)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "r.csv: empty"),
        ("m,a,1\n", "r.csv: no header"),
        ("match,bot,seat\n", "line 1: no place column"),
        ("match,bot,Bot,place\n", "two columns are named bot"),
        (HEADER, "no results"),
        ("us,them\na,b\n", "or winner and loser; or player1"),
        ("winner,loser,draw\na,b,3.4\n", 'line 2: the draw cell "3.4" is not yes or no'),
        ("home,away,score\na,b,2-Jan\n", 'line 2: "2-Jan" is not a score'),
        (HEADER + "m,a,1\nm,b,2\nm,c\n", "line 4: the place cell is empty"),
        (HEADER + "m,a,1\nm,b,2,5\n", "line 3: there are more cells"),
        (HEADER + 'm,a,1\nm,"b,2\nm,c,3\n', "line 3: a double quote is never closed"),
        (
            HEADER + '"m\nn",a,1\n\nm,b,1\nm,c,1.5\n"m\nn",b,2',
            'line 6: place "1.5" is not a whole number',
        ),
        (HEADER + "m,a,0\nm,b,1\n", 'line 2: place "0"'),
        (HEADER + "m,a,1\nm,a,2\n", 'line 3: "a" is already in match "m", on line 2'),
        (HEADER + "m,a,1\n", 'line 2: match "m" needs 2 to 100 bots'),
        (HEADER + "".join(f"m,b{n},1\n" for n in range(101)), "2 to 100 bots, and has 101"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        read_results(text, "r.csv")


def test_an_optional_column_need_not_be_there():
    assert read_sheet("Title\nbot\nann\n", "c.csv", ["bot"], ["run"]) == {3: {"bot": "ann"}}


def written(rows):
    stream = io.StringIO()
    write_sheet(stream, ["n", "text"], rows)
    return stream.getvalue()


def test_numbers_stay_numbers_and_formulas_become_text():
    rows = [(-3, "=1+1"), (-0.5, "-3"), (1, None), (2, "a;=b")]
    assert written(rows) == "n,text\n-3,'=1+1\n-0.5,'-3\n1,\n2,\"a;=b\"\n"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("=+-@'\",;|\t\n aé", max_size=6), max_size=4))
def test_any_text_is_written_harmless_and_read_back(texts):
    sheet = written(enumerate(texts))
    for _, cell in csv.reader(io.StringIO(sheet)):
        assert not cell.lstrip().startswith(tuple("=+-@"))
    rows = read_sheet(sheet, "out.csv", ["n"], ["text"])
    assert [row.get("text", "") for row in rows.values()] == [text.strip() for text in texts]


PIECES = st.sampled_from([HEADER, "sep=", "m,a,1\n", "m,b,2\n", *',;|\t\r\n"\0 1a²'])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(PIECES | st.text(max_size=2)).map("".join))
def test_any_text_gives_whole_matches_or_an_input_error(text):
    try:
        matches = read_results(text, "r.csv")
    except InputError as error:
        assert str(error).startswith("r.csv")
    else:
        assert all(len(match) >= 2 for match in matches)
