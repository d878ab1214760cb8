import io

import pytest

from arena.files.results import read_results
from arena.records.sheets import write_fixtures, write_gradebook, write_utf8_sheet
from arena.v1 import tournaments_pb2 as pb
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
    matches = read_results(EXPORT, "r.csv", pool="duels", note=notes.append)
    assert matches == [[("ann", 2), ("bob", 1)]]
    assert "1 void and 2 unrated" in notes[0]


def test_several_pools_are_not_rated_together():
    with pytest.raises(InputError, match=r'2 pools, .* give --pool "duels" or "other"'):
        read_results(EXPORT, "r.csv")


def test_unrated_matches_of_one_pool_count_on_request_without_the_stand_in():
    matches = read_results(EXPORT, "r.csv", pool="Duels", unrated=True)
    assert matches == [[("ann", 2), ("bob", 1)], [("ann", 1), ("bob", 3)]]


@pytest.mark.parametrize(
    ("text", "pool", "message"),
    [
        (EXPORT, "dules", 'choose "duels" or "other"'),
        (EXPORT.replace("true", "false"), "duels", "no match counts, with 1 void and 3 unrated"),
        (EXPORT.replace("void,false", "finished,true"), "duels", "line 5: the place cell is empty"),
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


def test_standings_with_accents_have_the_mark_that_excel_needs():
    sheet = io.StringIO()
    write_gradebook(sheet, pb.GetTournamentResponse(standings=[pb.Standing(bot="Zoë")]))
    assert sheet.getvalue().startswith("\ufeffplace,")


def test_matches_keep_the_order_of_their_first_rows():
    text = HEADER + "9,a,1\n1,a,2\n9,b,1\n1,c,1\n"
    assert read_results(text, "r.csv") == [[("a", 1), ("b", 1)], [("a", 2), ("c", 1)]]


@pytest.mark.parametrize("score", ["1,200", "1.200"])
def test_a_score_that_may_be_in_thousands_is_read_only_if_the_sheet_settles_it(score):
    def read(*rivals):
        rows = "".join(f"ann;bob;{score};{rival}\n" for rival in rivals)
        return read_results(f"player1;player2;score1;score2\n{rows}", "r.csv")[0]

    with pytest.raises(InputError, match=f'line 2: "{score}" may be'):
        read("950")
    assert read("950", score[:3]) == read(score.replace("2", "3")) == [("ann", 2), ("bob", 1)]
