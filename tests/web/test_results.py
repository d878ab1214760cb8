"""Leaderboards, bots and matches, as pages and in the API."""

import asyncio
import json
import re
import threading
from contextlib import ExitStack
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Refusal
from arena.records.verify import mismatches
from arena.storage.accounts import presence
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_lists import Selection
from arena.storage.ratings import seasons
from arena.storage.rows import LAST_SEQ
from arena.v1.rankings_pb2 import GetRatingHistoryRequest
from arena.web import api
from arena.web.results.charts import Axis
from tests.plug_ins.conftest import kuhn, site_packages  # noqa: F401
from tests.waiting import PATIENCE, eventually, soon
from tests.web.contest import Broken, Cheap, gated
from tests.web.organiser import without_echo

PLAIN = {"Accept-Encoding": "identity"}
ODD_NAMES = ("<script>x</script>", "../..", "a/b?c#d%2F", "Zoë 🂡", "~tilde", "..")


@pytest.fixture
def pair(contest):
    return contest.bots("careful", "daring", bot=Cheap)


def rows(contest, **query):
    contest.rest()
    return contest.get("/api/v1/leaderboard", game="handmaiden", **query).json()["rows"]


def test_the_leaderboard_puts_the_winner_first_and_shows_who_is_online(contest):
    [winner], [loser] = contest.bots("winner"), contest.bots("loser", bot=Broken)
    contest.bots("newcomer")
    contest.play(winner, loser)
    first, second = rows(contest)
    assert (first["bot"], first["rank"], second["bot"], second["matches"]) == (
        "winner",
        1,
        "loser",
        1,
    )
    assert first["rating"] == pytest.approx(first["mu"] - 3 * first["sigma"])

    page = contest.get("/").text
    assert re.findall(r'data-key="(\w+)"', page) == ["winner", "loser"]
    assert "newcomer" in page.partition("not yet rated")[2]


def test_away_bots_are_listed_apart_and_closed_seasons_keep_their_lists(contest, monkeypatch):
    monkeypatch.setattr(contest.arena.away_tracker, "record", lambda: asyncio.sleep(0))
    pair = contest.bots("careful", "daring", bot=Cheap)
    contest.play(*pair)
    write = contest.arena.store.write
    contest.do(write(presence.mark_seen, [pair[0].version.bot_id], 1000.0, 10))
    contest.do(write(presence.mark_seen, [pair[1].version.bot_id], 2000.0, 10))
    before = rows(contest)
    here, away = contest.get("/leaderboard/handmaiden").text.split("<h2>Away</h2>")
    assert ('data-key="daring"' in here, 'data-key="careful"' in away) == (True, True)

    contest.do(write(seasons.close, contest.arena.rater, "handmaiden", "<Spring>"))
    assert rows(contest, season=1) == before
    assert "&lt;Spring&gt;" in contest.get("/leaderboard/handmaiden/seasons/1").text
    assert contest.get("/leaderboard/handmaiden/seasons/2").status_code == 404


def test_a_bots_page_shows_its_versions_rivals_and_the_cause_of_each_forfeit(contest):
    [steady], [clumsy] = contest.bots("steady"), contest.bots("clumsy", bot=Broken)
    contest.play(steady, clumsy)
    contest.play(steady, *contest.bots("clumsy", bot=Broken), deals=1)
    about = contest.get("/api/v1/bots/handmaiden/CLUMSY").json()
    assert [history["version"] for history in about["history"]] == [1, 2]
    assert [(r["other"], r["ahead"], r["behind"]) for r in about["rivals"]] == [("steady", 0, 2)]
    assert about["conduct"]["deals_forfeited"] == 3
    assert about["conduct"]["incidents"] == {"error": 3}
    page = contest.get("/bots/handmaiden/clumsy").text
    assert all(part in page for part in (">v1</text>", ">v2</text>", "0–0–2", "own code failed"))


def test_any_name_stays_text_and_leads_to_its_own_page(contest):
    players = contest.bots(*ODD_NAMES, bot=Cheap)
    for at in range(0, len(players), 2):
        contest.play(*players[at : at + 2], deals=1)
    for path in ("/", "/matches"):
        page = contest.get(path).text
        links = re.findall(r'<a href="(/bots/[^"]+)"><bdi>(.*?)</bdi>', page)
        assert {shown for _, shown in links} == set(map(escape, ODD_NAMES))
        for link, shown in links:
            assert f"<h1><bdi>{shown}</bdi></h1>" in contest.get(link).text


def test_only_an_organiser_sees_who_is_behind_a_bot(contest):
    contest.play(*contest.bots("heron", owner="Ada Lovelace"), *contest.bots("stork"), deals=1)
    for path in ("/bots/handmaiden/heron", "/api/v1/bots/handmaiden/heron"):
        assert "Lovelace" in contest.get(path, contest.admin_token).text
        assert "Lovelace" not in contest.get(path).text
        assert "Lovelace" not in contest.get(path, contest.owner(path[:9])).text


def test_a_private_match_is_on_no_route_but_an_organisers(contest):
    async def local(name, bot):
        player, token = await contest.arena.enter_own("handmaiden", name, BotKind.LOCAL, name)
        contest.rig.dial(token, bot)
        await soon(lambda: player.transport)
        return player

    gate = gated(0)
    hidden, [known] = contest.do(local("hidden", gate)), contest.bots("known", bot=Broken)
    table = contest.open(hidden, known, rated=False, private=True, tournament="Secret", deals=1)
    match = table.match.id

    def check(lists, own):
        contest.rest()
        for path in lists:
            assert not re.search(
                f'{match}|Secret|<bdi>hidden|"hidden"|own code failed', contest.get(path).text
            ), path
            assert match in contest.get(path, contest.admin_token).text, path
        for path in own:
            refused, unknown = contest.get(path), contest.get(path.replace(match, "m0"))
            assert (refused.status_code, without_echo(refused)) == (404, without_echo(unknown)), (
                path
            )
            assert contest.get(path, contest.admin_token).status_code == 200, path

    watching = [f"/live/{match}", f"/live/{match}/steps.json"]
    check(["/live", "/api/v1/live"], watching)
    assert "<bdi>hidden" not in contest.get("/").text
    gate.allowed = 10**6
    contest.do(table.result())
    bots = [f"{root}/bots/handmaiden/known" for root in ("", "/api/v1")]
    lists = ["/live", "/matches", "/api/v1/matches", "/api/v1/matches.jsonl"]
    files = [f"/matches/{match}{file}" for file in ("", "/record.json", "/deals/1/all.json")]
    apis = [f"/api/v1/matches/{match}", f"/api/v1/matches.jsonl?after={match}"]
    check(lists + bots, watching + files + apis)
    assert contest.get("/bots/handmaiden/hidden").status_code == 404
    with ArenaClient(contest.arena.local_address, None) as client:
        asked = GetRatingHistoryRequest(pool="handmaiden", bot="hidden")
        with pytest.raises(Refusal, match="no bot named"):
            client.rankings.GetRatingHistory(asked)

    rated = contest.play(hidden, known, private=True, tournament="Secret", deals=1)
    contest.rest()
    assert 'href="/bots/handmaiden/hidden"' in contest.get("/").text
    page = contest.get("/bots/handmaiden/hidden").text
    assert "Its matches are private" in page
    assert not re.search(f"{rated.id}|Secret|<bdi>known", page)


def test_paging_gives_each_match_once_while_new_ones_arrive(contest, pair):
    played = [contest.play(*pair, deals=1).id for _ in range(5)]
    seen, token = [], ""
    while True:
        page = contest.get("/api/v1/matches", page_size=2, page_token=token).json()
        seen += [match["id"] for match in page["matches"]]
        contest.play(*pair, deals=1)
        if not (token := page["next_page_token"]):
            break
    assert seen == played[::-1]


def test_the_history_page_links_to_the_next_with_the_same_filter(contest, pair, monkeypatch):
    monkeypatch.setattr("arena.web.results.pages.MATCHES_A_PAGE", 1)
    older, newer = (contest.play(*pair, deals=1).id for _ in range(2))
    contest.play(pair[1], None, deals=1, rated=False)
    page = contest.get("/matches", pool="handmaiden", bot="careful").text
    following = re.search(r'href="(.*?)" rel="next"', page)[1].replace("&amp;", "&")
    last = contest.get(f"/matches{following}").text
    assert (newer in page, older in last, 'rel="next"' in last) == (True, True, False)


def test_a_bots_matches_have_no_tab_for_a_pool_that_it_is_not_in(contest, pair):
    tabs = re.findall(r'href="(/matches\?.*?)"', contest.get("/matches", bot="careful").text)
    assert {contest.get(tab.replace("&amp;", "&")).status_code for tab in tabs} == {200}


def test_a_house_bot_that_waits_to_fill_a_table_has_a_page(contest):
    contest.house("low", "high", "counter", "random")
    contest.arena.ladder.paused = False
    page = contest.get("/bots/handmaiden/low")
    assert (page.status_code, "waiting for opponents" in page.text.lower()) == (200, True)


def test_won_and_lost_are_against_the_opponent_if_one_is_named(contest):
    players = contest.bots("a", "b", "c", bot=Cheap)
    played = [contest.play(*players, deals=1, rated=False).id for _ in range(3)]

    def place(db):
        for match, places in zip(played, ((2, 3, 1), (3, 2, 1), (1, 1, 3)), strict=True):
            sql = """update entrants set place = ?
                where bot = ? and match_seq = (select seq from matches where id = ?)"""
            for bot, own in zip("abc", places, strict=True):
                db.execute(sql, [own, bot, match])

    def found(**query):
        listed = contest.get("/api/v1/matches", game="handmaiden", bot="a", **query).json()
        return sorted(played.index(match["id"]) for match in listed["matches"])

    contest.do(contest.arena.store.write(place))
    assert (found(result="won"), found(result="lost")) == ([2], [0, 1])
    assert (found(result="won", opponent="b"), found(result="lost", opponent="b")) == ([0], [1])


def test_with_no_game_named_a_bot_is_looked_for_in_every_game(contest):
    old = contest.play(*contest.bots("ann", "bob", bot=Cheap, owner="Ada"), deals=1).id
    contest.do(contest.arena.store.write(_rename_pool, "handmaiden", "farmer-henry"))
    new = contest.play(*contest.bots("ann", "cy", bot=Cheap, owner="Ada"), deals=1).id
    for path in ("/matches", "/api/v1/matches"):
        for opponent, wanted in (("", [new, old]), ("bob", [old]), ("cy", [new])):
            text = contest.get(path, bot="ann", opponent=opponent).text
            assert re.findall(f"{old}|{new}", text) == wanted


def test_every_list_of_matches_is_read_along_an_index(contest):
    for narrowed in ({}, {"pool": "p"}, {"pool": "p", "bot_ids": (1,)}, {"tournament": "t"}):
        with contest.backend.connection() as reader:
            db = reader.db
            asked = []
            with db.tracer(lambda *query, asked=asked: asked.append(query)):
                Selection(**narrowed).seqs(db, LAST_SEQ, 10, newest_first=True)
            [(sql, values)] = asked
            plan = [row[-1] for row in db.execute(f"explain query plan {sql}", values)]
        assert all(step.startswith("SEARCH") for step in plan), plan
        assert all(
            column.removesuffix("s") in plan[0]
            for column in narrowed
            if column != "pool" or len(narrowed) == 1
        )


def test_a_download_verifies_and_can_be_taken_up_again(contest, pair, monkeypatch):
    monkeypatch.setattr("arena.storage.matches.match_lists._BATCH", 2)
    played = [contest.play(*pair, deals=1).id for _ in range(api.DOWNLOADS_AT_ONCE + 1)]
    whole = [json.loads(line) for line in contest.get("/api/v1/matches.jsonl").iter_lines()]
    assert [match["id"] for match in whole] == played
    assert not any(map(mismatches, whole))
    assert contest.get(f"/api/v1/matches/{played[0]}").json() == whole[0]
    for had, match in enumerate(played, 1):
        rest = contest.get("/api/v1/matches.jsonl", after=match).iter_lines()
        assert [json.loads(line) for line in rest] == whole[had:]


def test_only_so_many_downloads_run_at_once(contest, pair, monkeypatch):
    first, _ = (contest.play(*pair, deals=1).id for _ in range(2))
    may_go_on = threading.Event()
    monkeypatch.setattr(api, "to_json", lambda match: match.id == first or may_go_on.wait(PATIENCE))
    with ExitStack() as downloads:
        downloads.callback(may_go_on.set)
        for _ in range(api.DOWNLOADS_AT_ONCE):
            downloads.enter_context(
                contest.http.stream("GET", "/api/v1/matches.jsonl", headers=PLAIN)
            )
        assert contest.get("/api/v1/matches.jsonl").status_code == 429
    eventually(lambda: contest.get("/api/v1/matches.jsonl").status_code == 200)


def test_the_openapi_document_and_its_page_name_every_route(contest):
    document, page = contest.get("/api/v1/openapi.json").json(), contest.get("/api").text
    assert set(document["paths"]) == {route.path_format for route in api.router.routes}
    assert all(f"GET {path}<" in page for path in document["paths"])
    assert "rank_low" in document["components"]["schemas"]["Row"]["properties"]
    pools = contest.get("/api/v1/pools").json()["pools"]
    assert {pool["name"]: pool["players"] for pool in pools}["handmaiden"] == 4


def test_a_bad_request_says_what_would_be_right(contest):
    for path, status, words in (
        ("/api/v1/leaderboard", 400, "?game="),
        ("/api/v1/leaderboard?game=snap", 404, "choose farmer-henry or handmaiden"),
        ("/api/v1/matches?page_size=201", 400, "200"),
        (f"/api/v1/matches?page_token={'9' * 30}", 400, "page_token"),
        ("/api/v1/matches?bot=x", 404, "no bot named"),
        ("/api/v1/bots/handmaiden/%00", 404, "no bot named"),
        (f"/matches?before={'9' * 30}", 400, "before"),
        ("/matches/%ff", 404, "no match"),
        ("/live/%ff", 404, "no match"),
        ("/rules/site", 404, "no manual"),
        ("/play?pool=snap", 404, "choose farmer-henry"),
        ("/play/steps.json", 404, "not at a table"),
    ):
        reply = contest.get(path)
        assert (reply.status_code, words in reply.text) == (status, True), path


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.integers(-(10**6), 10**6).map(lambda n: n / 1000), max_size=5))
def test_an_axis_holds_its_values_and_has_a_few_ticks(values):
    axis = Axis.covering(values)
    assert all(0 < axis.at(value) < 100 for value in [*values, *axis.ticks])
    assert 2 <= len(axis.ticks) <= 7


def test_the_odds_against_a_rival_are_shown_only_once_both_are_rated(contest, pair):
    def rivals():
        contest.rest()
        page = contest.get(f"/bots/handmaiden/{pair[0].version.bot}").text
        return page.partition('class="rivals"')[2].partition("</table>")[0]

    contest.play(*pair, deals=1, rated=False)
    assert "unrated</td>" in rivals()
    contest.play(*pair, deals=1)
    assert re.search(r"\d%</td>", rivals())


def test_a_pool_that_was_removed_stays_readable(contest):
    record = contest.play(*contest.bots("ann", "bob", pool="handmaiden"))
    contest.do(contest.rig.arena.store.write(_rename_pool, "handmaiden", "old"))
    for path in ("/leaderboard/old", "/bots/old/ann", "/api/v1/bots/old/ann"):
        assert "ann" in contest.get(path).text
    assert record.id in contest.get("/matches", pool="old").text


def _rename_pool(db, old, new):
    for table in ("bots", "matches", "rating_log", "editions"):
        db.execute(f"update {table} set pool = ? where pool = ?", [new, old])


@pytest.mark.usefixtures("kuhn")
def test_a_plug_ins_rules_are_never_another_games(open_contest):
    contest = open_contest('[pools.kuhn-poker]\ngame = "kuhn-poker"')
    contest.bots("ann", pool="kuhn-poker")
    page = contest.get("/rules").text
    assert "Kuhn poker has no manual here" in page
    assert "trumps" not in page


def test_a_bot_that_has_not_played_is_promised_nothing_that_may_be_untrue(contest):
    contest.bots("online")  # while the ladder is paused
    contest.do(contest.rig.enter("away"))  # which may be an upload or a webhook
    for name in ("online", "away"):
        page = contest.get(f"/bots/handmaiden/{name}").text
        assert "It has not played yet" in page
        assert "in a moment" not in page and "arena run" not in page
