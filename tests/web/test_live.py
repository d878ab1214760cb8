"""Watching a match, and playing one, as the browser's scripts ask for them."""

import json
import re

import pytest

from arena.protocol.errors import Reason, Refusal
from arena.records.verify import mismatches
from arena.server.rpc.services import site
from arena.server.sources import guests
from arena.v1 import site_pb2
from engine.cards import show
from tests.waiting import eventually
from tests.web.contest import Cheap, gated

LEADER = "AC"
"""The rules tell everyone who holds it."""
TWO_SEATS = '[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\noptions = { move_limit = 20 }'


def shows_any(reply, cards):
    text = json.dumps(reply, ensure_ascii=False)
    return [card for card in cards if f'"{card}"' in text or show([card]) in text]


def sit(contest, *opponents, pool="handmaiden"):
    return contest.http.post("/play", data={"pool": pool, "opponent": list(opponents)})


def next_turn(contest):
    """The site's answer, once the guest is on turn or the deal is over."""

    def ready():
        reply = contest.get("/play/steps.json").json()
        return (reply.get("turn") or reply["over"]) and reply

    return eventually(ready)


def legal_moves(contest, reply):
    [step] = contest.get("/play/steps.json", first=reply["moves"]).json()["steps"]
    return [choice["move"] for choice in step["changes"]["legal"]]


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
def test_a_watcher_sees_every_move_and_no_card_that_is_held(contest, game):
    gate = gated(2)
    table = contest.open(*contest.bots("a", "b", "c", "d", bot=gate, pool=game), game=game)
    deal = table.match.deal
    eventually(lambda: len(deal.moves) == 2)
    reply = contest.get(f"/live/{table.match.id}/steps.json").json()
    assert (len(reply["steps"]), reply["over"]) == (3, False)
    assert shows_any(reply, deal.moves[:1]) == deal.moves[:1]
    held = {card for hand in deal.state.hands for card in hand} - {*deal.moves, LEADER}
    assert shows_any(reply, held) == []
    assert deal.seed not in json.dumps(reply)
    assert contest.get(f"/matches/{table.match.id}").status_code == 404


def test_the_referee_sends_the_site_no_seed_and_no_hidden_card(contest):
    contest.house("low", "high", "mid", bot=gated(10**6), pool="farmer-henry")
    sit(contest, pool="farmer-henry")
    match = contest.arena.open_matches.by_id[next_turn(contest)["match"]].match
    ask, referee, deal = contest.backend.ask, contest.backend.referee, match.deal
    key = contest.http.cookies["arena_seat"]
    seat = ask(referee.GetSeat, site_pb2.GetSeatRequest(key=key, first=0)).playing
    watcher = ask(referee.GetTable, site_pb2.GetTableRequest(match_id=match.id, first=0))
    dealt = match.terms.setup.start(deal.seed).hands
    for look, own in ((seat, dealt[deal.seats.index(0)]), (watcher, [])):
        sent = look.SerializeToString()
        assert not look.packed
        assert deal.seed.encode() not in sent and bytes.fromhex(deal.seed) not in sent
        views = b"".join(step.view for step in look.seen.steps)
        told = {card for hand in dealt for card in hand if b"\x02" + card.encode() in views}
        assert told == {*own, *deal.moves} - {"take"}
        assert {move for step in look.seen.steps for move in step.legal} <= {*told, "take"}


def test_a_move_from_the_page_of_an_earlier_table_is_refused(contest):
    sit(contest)
    old = next_turn(contest)
    sit(contest)
    new = next_turn(contest)
    move = {"turn": new["turn"]["id"], "move": legal_moves(contest, new)[0], "match": old["match"]}
    refused = contest.http.post("/play/steps.json", json=move)
    assert (refused.status_code, "have left" in refused.json()["error"]) == (400, True)
    assert next_turn(contest)["turn"]["id"] == new["turn"]["id"]


def test_a_person_is_told_of_a_replaced_opponent_a_void_deal_and_a_lost_table(contest):
    contest.house("low", matches_at_once=1)
    sit(contest, "low", "low")
    next_turn(contest)
    assert "low can take only one seat" in contest.get("/play/table").text
    contest.http.cookies.clear()
    sit(contest, "low")
    next_turn(contest)
    assert "low is busy at other tables" in contest.get("/play/table").text

    assert "stored as void" in contest.get("/play/leave").text
    assert "the deal is void" in contest.http.post("/play/leave", follow_redirects=True).text
    assert "the deal is void" not in contest.get("/play").text
    from_before_a_restart = {"Cookie": "arena_seat=unknown"}
    contest.http.get("/play/table", headers=from_before_a_restart)
    assert "A restart of the arena" in contest.get("/play").text


def test_watchers_share_one_question_and_the_referee_answers_only_so_many(
    open_contest, monkeypatch
):
    monkeypatch.setattr("arena.queries.cache.monotonic", lambda: 1.0)  # before a cache takes it
    contest = open_contest()
    match = contest.open(*contest.bots("a", "b", bot=gated(0))).match.id
    looks = []
    monkeypatch.setattr(site, "_look", lambda *a, look=site._look: looks.append(a) or look(*a))
    monkeypatch.setattr(contest.arena.open_matches, "now", lambda: 1.0)
    for _ in range(10):
        assert contest.get(f"/live/{match}/steps.json").status_code == 200
    assert len(looks) == 1

    request = site_pb2.GetTableRequest(match_id=match)
    with pytest.raises(Refusal) as refused:
        for _ in range(2 * site.LOOKS_A_SECOND):
            contest.backend.ask(contest.backend.referee.GetTable, request)
    assert refused.value.reason is Reason.LIMIT_REACHED


def test_a_guest_plays_an_unrated_deal_that_verifies(open_contest):
    contest = open_contest(TWO_SEATS)
    contest.house("low", bot=Cheap)
    sit(contest)
    while not (reply := next_turn(contest))["over"]:
        move = {"turn": reply["turn"]["id"], "move": legal_moves(contest, reply)[0]}
        assert 240 < reply["turn"]["seconds"] <= 300
        contest.http.post("/play/steps.json", json=move)
        contest.http.post("/play/steps.json", json=move)  # a second click is not the next move
    match = contest.get(f"/api/v1/matches/{reply['match']}").json()
    assert [entrant["bot"] for entrant in match["entrants"]] == ["Guest", "low"]
    assert (match["rated"], match["deals"][0]["incidents"], mismatches(match)) == (False, [], [])


def test_a_guest_sees_their_own_hand_and_no_other(contest):
    contest.house("low", "high", bot=gated(0), pool="farmer-henry")
    sit(contest, pool="farmer-henry")
    table = eventually(
        lambda: [t for t in [*contest.arena.open_matches.by_id.values()] if t.match.deal]
    )[0]
    reply, deal = contest.get("/play/steps.json", first=0).json(), table.match.deal
    own, *others = deal.state.hands
    assert shows_any(reply, own) == own
    assert (
        shows_any(reply, {card for hand in others for card in hand} - {*deal.moves, LEADER}) == []
    )
    assert sorted(score["name"] for score in reply["scores"]) == [
        "Guest",
        "high",
        "low",
        "stand-in",
    ]


def test_an_illegal_move_is_explained_and_may_be_tried_again(contest):
    sit(contest)
    turn = next_turn(contest)
    move = {"turn": turn["turn"]["id"], "move": "fold"}
    again = contest.http.post("/play/steps.json", json=move).json()
    assert again["moves"] == turn["moves"]
    assert again["turn"]["id"] != move["turn"]
    assert "not a move" in again["steps"][-1]["incidents"][0]


def test_a_guest_who_walks_away_runs_out_of_time(contest, monkeypatch):
    monkeypatch.setattr(guests, "PERSON_MOVE_TIME", 0.01)
    monkeypatch.setattr(guests, "PERSON_BANK", 0)
    sit(contest)
    [match] = eventually(lambda: contest.get("/api/v1/matches").json()["matches"])
    assert [e["forfeits"] for e in match["entrants"] if e["bot"] == "Guest"] == [1]
    assert next_turn(contest)["over"]


def test_only_house_bots_and_ones_own_can_be_asked_to_play(contest):
    token = contest.owner("Ada")
    contest.bots("mine", owner="Ada")
    contest.bots("theirs")
    assert sit(contest, "mine").status_code == 400
    contest.http.post("/sign-in", data={"token": token})
    assert re.findall(r'<option value="(\w+)"', contest.get("/play").text) == ["mine"] * 3
    assert "choose another" in sit(contest, "theirs").text
    sit(contest, "mine")
    names = [score["name"] for score in next_turn(contest)["scores"]]
    assert names[:2] == ["Guest", "mine"]


def test_a_new_table_or_leaving_calls_the_old_one_off(contest):
    sit(contest)
    first = next_turn(contest)["match"]
    sit(contest)
    second = next_turn(contest)["match"]
    contest.http.post("/play/leave")
    eventually(lambda: not contest.arena.open_matches.by_id)
    listed = contest.get("/api/v1/matches").json()["matches"]
    assert {match["id"]: match["status"] for match in listed} == {first: "void", second: "void"}


def test_leave_in_an_old_tab_does_not_end_the_new_deal(contest):
    def sit_and_find_leave():
        sit(contest)
        next_turn(contest)
        return re.search(r'id="leave".*href="(.*?)"', contest.get("/play/table").text)[1]

    old, new = sit_and_find_leave(), sit_and_find_leave()
    for refused in contest.get(old), contest.http.post(old):
        assert (refused.status_code, "already left" in refused.text) == (400, True)
    assert not next_turn(contest)["over"]
    assert "the deal is void" in contest.http.post(new, follow_redirects=True).text


def test_tables_are_limited_and_leave_the_ladder_its_house_bots(open_contest, monkeypatch):
    monkeypatch.setattr(guests, "MOST_AN_ADDRESS", 4)
    contest = open_contest(TWO_SEATS)
    [house] = contest.house("low", matches_at_once=4)
    opponents = []
    for _ in range(4):
        sit(contest, "low")
        opponents.append(next_turn(contest)["scores"][1]["name"])
        contest.http.cookies.clear()
    assert opponents == ["low", "low", "low", "stand-in"]
    refused = sit(contest)
    assert (refused.status_code, "4 tables open" in refused.text) == (429, True)

    contest.bots("entrant", bot=Cheap)
    contest.arena.ladder.paused = False
    eventually(lambda: house.rating.matches)


def test_a_viewer_who_asks_for_very_many_views_leaves_the_rest_theirs(contest, monkeypatch):
    monkeypatch.setattr(contest.arena.open_matches, "now", lambda: 0.0)  # so no look is earned back
    table = contest.open(*contest.bots("a", "b", bot=gated(0)))

    def look(address, deal):
        path, headers = f"/live/{table.match.id}/steps.json", {"X-Forwarded-For": address}
        return contest.http.get(path, params={"deal": deal}, headers=headers).status_code

    assert 429 in {look("192.0.2.1", deal) for deal in range(1, site.LOOKS_A_SECOND + 2)}
    assert look("192.0.2.1", 0) == 429
    assert look("192.0.2.2", 0) == 200
