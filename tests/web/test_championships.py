"""Stages, double elimination and the race on the site, and what is marked in a tournament."""

import re
from html import unescape

import pytest

from arena.competition.formats.progress import draw_fixtures
from arena.storage import tournaments
from arena.web.export import export_site
from tests.competition.formats.playing import by_number, result_of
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


def rigged(contest, organiser, bots, **settings):
    """A tournament whose bots never come, and a function that gives each due match a result."""
    names = [f"b{n}" for n in range(bots)]
    for name in names:
        contest.do(contest.rig.enter(name))
    path = organiser.create("Cup", *names, absent_wait=900, seeding="listed", **settings)
    organiser.wait_for("Cup", "running")

    def count(db, merit, absent):
        id = tournaments.find(db, "Cup").id
        for fixture in tournaments.load(db, id).tournament.due:
            tournaments.count_result(db, id, fixture, result_of(fixture, merit, absent))
        stored = tournaments.load(db, id).tournament
        tournaments.add_fixtures(db, id, draw_fixtures(stored).fixtures[len(stored.fixtures) :])

    def play(merit=by_number, absent=()):
        contest.do(contest.arena.store.write(count, merit, absent))
        contest.rest()

    return path, play


def test_a_play_off_is_shown_apart_from_the_match_that_it_settles(contest, organiser):
    path, play = rigged(contest, organiser, 3, format="knockout", seats=3, deals=1)
    play(lambda bot: bot != "b2")
    assert "1 of 2 matches" in words(contest.get(path))
    play()
    for page in (path, f"{path}/room"):
        assert "b0 1½ b1 1½ b2 0 Play-off 1 b0 goes through 1 b1 0" in words(contest.get(page))


def test_a_bracket_says_how_far_each_bot_came_and_draws_the_final_last(contest, organiser):
    path, play = rigged(contest, organiser, 4, format="double-elimination")
    play(absent={"b3"})
    page = words(contest.get(path))
    assert re.search(r"b0 seed 1 1 walkover .*? Still in: Winners' final", page)
    assert "bye" not in page.partition("Every match")[0].lower()
    assert page.index("Losers' round 2") < page.index(" Final ")
    play()
    room = words(contest.get(f"{path}/room"))
    assert "4 b3 Losers' round 1" in room and "Score" not in room


def test_the_room_says_who_leads_a_race_how_surely_and_how_the_groups_ended(contest, organiser):
    form = FORM | {"ladder": "", "stage1-advance": 1, "stage2-format": "race", "deals": 4}
    path, play = rigged(contest, organiser, 4, **form)
    play()
    play()
    room = words(contest.get(f"{path}/room"))
    assert re.search(r"b0 leads b1 , by \d+% of the lead that would make it surely the best", room)
    assert "or at 120 deals; it has played 4" in room
    assert "3 of at most 32 matches" in room
    assert re.search(r"Group A Points 1 b0 Goes on 1.00 2 b3 0.00", room)


def test_groups_in_play_are_not_ranked_against_each_other(contest, organiser):
    form = FORM | {"ladder": "", "stage2-format": "round-robin", "stage2-groups": 2}
    form |= {"stage1-advance": 2, "stage2-advance": 1, "stage3-name": "Last"}
    path, play = rigged(contest, organiser, 5, **form | {"stage3-format": "knockout"})
    for _ in range(2):  # the stages that have groups
        for page in (path, f"{path}/room"):
            assert "Overall standings" not in words(contest.get(page))
        play()
    for page in (path, f"{path}/room"):
        assert "Overall standings" in words(contest.get(page))


def test_a_walkover_is_explained_where_it_adds_points(contest, organiser):
    path, play = rigged(contest, organiser, 2)
    play(absent={"b1"})
    for page in (path, f"{path}/room"):
        assert "A bye or walkover counts as its average" in words(contest.get(page))


def test_an_exported_championship_links_to_the_matches_that_decided_it(
    contest, organiser, tmp_path
):
    contest.bots(*"abcd", bot=Cheap)
    form = FORM | {"ladder": "", "stage2-format": "race", "stage2-max_deals": 2}
    path = organiser.create("Open", *"abcd", **form)
    organiser.wait_for("Open")
    export_site(contest.folder, tmp_path / "out", replays=0)
    page = (tmp_path / "out/tournaments/open.html").read_text("utf-8")
    linked = set(re.findall(r'href="../matches/(\w+).html"', page))
    assert linked == {file.stem for file in tmp_path.glob("out/matches/*.html")} != set()

    def watched():
        return re.search('data-watch="(.*?)" data-title="(.*?)"', contest.get(f"{path}/room").text)

    first, title = watched().groups()
    assert re.fullmatch(r"Replay of (Play-offs|Groups, Group .): Round \d, table \d", title)
    organiser.act("void", match=first, reason="a leak")
    assert watched()[1] != first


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


def test_a_table_is_offered_to_play_again_only_while_its_bots_could_come(contest, organiser):
    path, play = rigged(contest, organiser, 6, format="knockout")

    def offered():
        return set(re.findall(r"fixture=(r\d-t\d)", organiser.get(f"{path}/tables/1").text))

    play()
    assert len(offered()) == 2
    organiser.act("withdraw", tournament="Cup", bot="b5")
    assert len(offered()) == 1
    organiser.act("ban", owner="b4")
    assert not offered()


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
