"""Filters, the notice, and forms that keep what was typed and say what they did."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest

from arena.web.export import export_site
from tests.web.contest import Broken, Cheap
from tests.web.organiser import Organiser, post, refusal_in

BOT = "/enter/bots/handmaiden/careful"


def listed(reply):
    return re.findall(r'href="/matches/(\w+)"', reply.text)


def link(reply, words):
    return unescape(re.search(rf'href="([^"]*)"[^>]*>{words}</a>', reply.text)[1])


def hidden_fields(reply):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', reply.text)
    return {name: unescape(value) for name, value in found}


def signed_in(contest, token):
    """Sends a form as a browser does, and gives the page that it leads to."""
    contest.http.post("/sign-in", data={"token": token})
    return lambda path, **fields: contest.http.post(path, data=fields, follow_redirects=True)


def test_matches_are_filtered_from_either_end_and_the_download_follows(contest, monkeypatch):
    monkeypatch.setattr("arena.web.results.pages.MATCHES_A_PAGE", 2)
    (a, b), [c] = contest.bots("a", "b", bot=Cheap), contest.bots("c", bot=Broken)
    ac, bc, ab = (contest.play(*pair, deals=1) for pair in ((a, c), (b, c), (a, b)))
    again = contest.play(*contest.bots("a", bot=Broken), b, deals=1)
    Organiser(contest).act("void", match=f"{contest.url}/matches/{ab.id}#deal=1", reason="test")
    day = datetime.fromtimestamp(ac.finished_at, UTC).date()
    for query, wanted in [
        ({"bot": "a", "opponent": "c"}, [ac]),
        ({"bot": "a", "version": "v2"}, [again]),
        ({"bot": "b", "result": "won"}, [again, bc]),
        ({"bot": "a", "result": "lost"}, [again]),
        ({"bot": "c", "result": "forfeited"}, [bc, ac]),
        ({"result": "void"}, [ab]),
        ({"bot": "a", "opponent": "c", "since": day, "until": day}, [ac]),
        ({"until": day - timedelta(1)}, []),
        ({"since": day + timedelta(2)}, []),
    ]:
        page = contest.get("/matches", **query)
        assert listed(page) == [match.id for match in wanted], query
        if wanted:
            download = contest.get(link(page, "Download these matches"))
            assert re.findall(r'"id":"(\w+)"', download.text) == listed(page)[::-1]

    oldest = contest.get(link(contest.get("/matches"), "Oldest"))
    assert listed(oldest) == [ac.id, bc.id]
    assert listed(contest.get("/matches" + link(oldest, "Newer"))) == [ab.id, again.id]
    assert "bot=a" in link(contest.get("/matches", bot="a"), "Handmaiden")
    for key, value, why in [("since", "May", "not a day"), ("opponent", "b", "Name a bot")]:
        refused = contest.get("/matches", **{key: value})
        assert why in refusal_in(refused) and f'value="{value}"' in refused.text


def test_visitors_read_the_title_and_notice_as_text_unless_the_arena_is_closed_to_them(
    open_contest, tmp_path
):
    contest = open_contest("[access]\nsign_in_required = true")
    organiser, ada = Organiser(contest), contest.owner("Ada")
    notice = {"title": "CS 101", "text": "<b>Prizes</b>", "closes_at": "2030-05-17T09:00"}
    refused = organiser.post("/organise/acts/notice", **notice | {"text": "x" * 501})
    assert "the limit is 500" in refusal_in(refused) and "x" * 501 in refused.text
    assert organiser.post("/organise/acts/notice", **notice, offset="+02:00").status_code == 303

    export_site(contest.folder, tmp_path / "out", 0)
    for page in (contest.get("/", ada).text, (tmp_path / "out/index.html").read_text("utf-8")):
        assert "CS 101</title>" in page and "&lt;b&gt;Prizes" in page and "07:00 UTC" in page
    about = {"title": "CS 101", "notice": "<b>Prizes</b>", "closes_at": "2030-05-17T07:00:00Z"}
    assert contest.get("/api/v1/arena", ada).json() == about
    stranger = contest.get("/enter").text
    assert "CS 101" in stranger and "Prizes" not in stranger


@pytest.mark.parametrize("toml", ["", "[access]\nsign_in_required = true"])
def test_a_form_outlasts_a_lapsed_sign_in_and_a_mistyped_token(open_contest, toml):
    contest = open_contest(toml)
    ada = contest.owner("Ada")
    contest.bots("careful", owner="Ada")
    lines = 'a "line"\r\n' * 55 + "last"
    asked = contest.http.post(f"{BOT}/describe", data={"text": lines})
    assert asked.status_code == 401
    wrong = contest.http.post("/sign-in", data=hidden_fields(asked) | {"token": "typo"})
    fields = hidden_fields(wrong) | {"token": ada}
    done = contest.http.post("/sign-in", data=fields, follow_redirects=True)
    assert "has its new description." in done.text
    assert contest.get("/api/v1/bots/handmaiden/careful").json()["description"].endswith("last")


def test_an_owners_page_says_what_is_true_of_a_paused_or_retired_bot(contest):
    send = signed_in(contest, contest.owner("Ada"))
    contest.bots("careful", owner="Ada")
    contest.bots("daring")
    paused = send(f"{BOT}/pause").text
    assert "It stays off the ladder" in paused and "plays on the ladder" not in paused
    assert re.findall(r'<option value="(\w+)"', paused) == ["daring"] * 3
    send(f"{BOT}/retire")
    assert "out of retirement" in contest.get(f"{BOT}/submit").text
    send("/enter/bots", bot="idle", pool="handmaiden")
    assert "so start it again" in send("/enter/bots/handmaiden/idle/resume").text


def test_two_seasons_of_a_pool_cannot_share_a_name(contest):
    players = contest.bots("a", "b", bot=Cheap)
    for name, status in (("Autumn", 303), ("autumn", 400)):
        contest.play(*players, deals=1)
        fields = {"pool": "handmaiden", "season": name}
        reply = post(contest, "/organise/acts/close-season", contest.admin_token, **fields)
        assert reply.status_code == status
    assert "give another name" in refusal_in(reply)


def test_a_match_links_to_the_rules_of_its_own_game(contest):
    players = contest.bots("a", "b", "c", "d", bot=Cheap, pool="farmer-henry")
    match = contest.play(*players, game="farmer-henry", deals=1)
    page = contest.get(f"/matches/{match.id}")
    assert link(page, "Rules of Farmer Henry") == "/rules/farmer-henry"
