"""Stages, double elimination and the race on the site, and what is marked in a tournament."""

import re
from html import unescape

import pytest

from arena.web.export import export_site
from tests.web.championship import FORM, SHORT_DEALS, ladder_of
from tests.web.contest import Cheap
from tests.web.organiser import Organiser, refusal_in

API = "/api/v1/tournaments"


@pytest.fixture
def contest(open_contest):
    return open_contest(SHORT_DEALS)


@pytest.fixture
def organiser(contest):
    return Organiser(contest)


def words(reply):
    return " ".join(unescape(re.sub("<[^>]*>", " ", reply.text)).split())


def test_a_ladders_top_eight_play_two_groups_and_a_seeded_final(contest, organiser, tmp_path):
    ranked = ladder_of(contest, "abcdefghi")
    preview = words(organiser.post("/organise/new", name="Open", pool="handmaiden", **FORM))
    assert "Groups : 8 entrants in 2 groups, 12 matches; 4 go on" in preview
    path = organiser.create("Open", **FORM)
    organiser.wait_for("Open")

    whole = contest.get(f"{API}/Open").json()
    assert {row["bot"] for row in whole["standings"]} == set(ranked[:8])
    groups, [final] = (stage["groups"] for stage in whole["stages"])
    assert [len(group["crosstable"]["cells"]) for group in groups] == [4, 4]
    (a1, a2), (b1, b2) = (group["through"] for group in groups)
    semis = {frozenset(table["bots"]) for table in final["bracket"][:2]}
    assert semis == {frozenset((a1, b2)), frozenset((b1, a2))}

    page, winner = words(contest.get(path)), final["bracket"][-1]["through"][0]
    assert page.count("Goes on") == 4 and page.count("Crosstable:") == 2
    assert "Groups, Group B: Round 3" in words(contest.get(f"{path}/tables/1"))
    export_site(contest.folder, tmp_path / "out", replays=0)
    exported = (tmp_path / "out/tournaments/open.html").read_text("utf-8")
    for text in (contest.get(path).text, contest.get("/room").text, exported):
        assert re.search(rf'class="champion.*\s*<strong>.*<bdi>{winner}</bdi>', text)
        assert "Semi-finals" in text
    assert re.search(r'href="../matches/\w+.html">Final<', exported)


def test_a_double_elimination_and_a_race_are_drawn(contest, organiser):
    contest.bots(*"abcd", bot=Cheap)
    double = organiser.create("Double", *"abcd", format="double-elimination")
    race = organiser.create("Race", *"abcd", format="race", max_deals=8)
    organiser.wait_for("Double")
    organiser.wait_for("Race")
    assert "Losing leads to Losers' round 1" in words(contest.get(double))
    assert "Losers' round 2" in words(contest.get(f"{double}/room"))
    sides = [table["side"] for table in contest.get(f"{API}/Double").json()["bracket"]]
    assert sides[:6] == ["winners"] * 3 + ["losers"] * 2 + ["final"]
    assert contest.get(f"{API}/Race").json()["sure"] is False
    for page in (race, f"{race}/room"):
        assert "but not surely the best" in words(contest.get(page))


def test_a_void_match_a_replayed_one_and_a_withdrawn_bot_are_marked(contest, organiser):
    contest.bots(*"abc", bot=Cheap)
    contest.do(contest.rig.enter("absent"))
    path = organiser.create("Cup", *"abc", "absent", absent_wait=900)
    organiser.act("withdraw", tournament="Cup", bot="absent")
    organiser.wait_for("Cup")
    assert "3 entrants and 1 withdrawn" in words(contest.get(path))
    assert "absent withdrawn" in words(contest.get(path))

    first, second, _ = [
        f for f in contest.get(f"{API}/Cup/fixtures").json()["fixtures"] if f["match_id"]
    ]
    organiser.act("void", match=first["match_id"], reason="a leak")
    assert "Void The organiser voided it: a leak. It counts here" in words(contest.get(path))
    link = re.search(rf'href="([^"]*fixture={second["key"]}[^"]*)"', organiser.get(path).text)[1]
    assert (
        f"Play table {second['table']} (Round {second['round']}) of"
        in organiser.get(unescape(link)).text
    )
    organiser.act("replay", tournament="Cup", fixture=second["key"], reason="a power cut")
    organiser.wait_for("Cup")
    page = contest.get(path)
    assert "Played again A power cut." in words(page)
    assert second["match_id"] in page.text.partition("Void matches")[2]
    assert 'id="event" class="stack" data-live' in page.text


def test_the_room_never_chooses_a_private_tournament(contest, organiser):
    contest.bots("a", "b", bot=Cheap)
    path = organiser.create("Exam", "a", "b", private="on")
    organiser.wait_for("Exam")
    room = organiser.get("/room").text
    assert "Exam" not in room and 'data-watch=""' in room
    assert "Exam" in organiser.get(f"{path}/room").text


@pytest.mark.parametrize(
    "fields, why",
    [
        ({"format": "gauntlet"}, "name them under Opponents"),
        ({"format": "race", "max_deals": "many"}, 'most deals "many" is not a whole number'),
        ({"format": "swiss", "absent_wait": "-1"}, "the wait for an absent bot"),
        (FORM | {"stage2-groups": "two"}, 'stage 2, groups "two" is not a whole number'),
        (FORM | {"stage1-advance": ""}, "say how many go on"),
    ],
)
def test_a_refused_form_speaks_in_its_own_words(contest, organiser, fields, why):
    reply = organiser.post("/organise/new", name="Cup", pool="handmaiden", sign_up="on", **fields)
    assert why in refusal_in(reply) and not re.search(r"[_=\[]", refusal_in(reply))


def test_the_form_rates_only_what_a_file_that_names_the_game_may(contest, organiser):
    fields = {
        "name": "Cup",
        "pool": "handmaiden",
        "format": "swiss",
        "sign_up": "on",
        "rated": "on",
    }
    for do in ("preview", "create"):
        refusal = refusal_in(organiser.post("/organise/new", do=do, seats=3, deals=6, **fields))
        assert "differs from the pool handmaiden in its seats and deals" in refusal
    assert organiser.post("/organise/new", do="create", **fields).status_code == 303


def test_the_form_says_how_long_a_race_plays_and_refuses_a_name_in_use(contest, organiser):
    fields = {"name": "Cup", "pool": "handmaiden", "format": "race", "sign_up": "on", "deals": 4}
    preview = words(organiser.post("/organise/new", supposed=2, **fields))
    assert "plays until one bot is surely the best, or else stops at 120 deals" in preview
    organiser.post("/organise/new", do="create", **fields)
    assert "exists; choose another name" in refusal_in(organiser.post("/organise/new", **fields))
