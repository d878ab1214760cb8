"""The organiser's pages, over HTTP."""

import csv
import io
import re
from html import unescape

import pytest

from arena.settings.config import Config
from arena.v1.rating_admin_pb2 import GetCollusionReportResponse
from arena.web.organising.acts import ACTS
from arena.web.site import Page, Site
from tests.web.contest import Cheap
from tests.web.organiser import Organiser, refusal_in, token_in

API = "/api/v1/tournaments"
CUP = 'name = "Cup"\ngame = "handmaiden"\nformat = "round-robin"\nseats = 2\n'


@pytest.fixture
def organiser(contest):
    return Organiser(contest)


def text_of(reply, name):
    return unescape(
        re.search(f'(?s)<textarea[^>]*"{name}"[^>]*>\n?(.*?)</textarea>', reply.text)[1]
    )


def upload(organiser, toml, roster=None, **more):
    files = {"toml": ("cup.toml", toml)} | ({"roster": ("class.csv", roster)} if roster else {})
    return organiser.post("/organise/new?from=file", files=files, **more)


def test_an_upload_is_previewed_and_then_created_without_being_chosen_again(contest, organiser):
    for name in ("ann", "bob", "zoë"):
        contest.do(contest.rig.enter(name))
    roster = "Class 4\r\n\r\nBot;Room\r\nann;1\r\nbob;1\r\nzoë;2\r\n".encode("utf-16")
    preview = upload(organiser, CUP + 'roster = "class.csv"', roster)
    assert "<dt>Matches</dt><dd>3</dd>" in preview.text
    assert contest.get(API).json()["tournaments"] == []
    kept = {name: text_of(preview, name) for name in ("toml", "roster")}
    assert organiser.post("/organise/new?from=file", do="create", **kept).status_code == 303
    assert contest.get(f"{API}/cup").json()["tournament"]["entrants"] == 3


def test_an_upload_never_starts_a_bot_or_opens_a_file(contest, organiser, tmp_path):
    (roster := tmp_path / "class.csv").write_text("bot\nlow\nhigh\n")
    for toml, sheet, why in (
        (CUP + 'entrants = [{bot = "a", run = "low"}, "b"]', None, "starts no bots"),
        (CUP, "bot,run\na,low\nb,high", "starts no bots"),
        (CUP + f"roster = '{roster}'", None, "send the roster"),
        (CUP + "rounds = ", None, "not valid TOML"),
        (CUP, b"PK\x03\x04", "spreadsheet workbook"),
    ):
        refused = upload(organiser, toml, sheet, do="create")
        assert why in refusal_in(refused)
        assert text_of(refused, "toml") == toml
    assert contest.get(API).json()["tournaments"] == []


def test_a_refused_form_says_why_and_keeps_every_field(organiser):
    typed = {"name": "Cup", "pool": "farmer-henry", "format": "swiss", "private": "on"}
    for more, why in (
        ({"entrants": "a\nb", "rounds": "many"}, 'rounds "many" is not a whole number'),
        ({"entrants": "a"}, "Too few entrants"),
        ({"entrants": "a\nb"}, 'No bot named "a"'),
    ):
        refused = organiser.post("/organise/new", do="create", **typed, **more)
        assert why in refusal_in(refused)
        assert text_of(refused, "entrants") == more["entrants"]
        for kept in (
            'value="Cup"',
            '"farmer-henry" selected',
            '"swiss" checked',
            '"private" checked',
        ):
            assert kept in refused.text


def test_the_form_takes_the_whole_ladder_and_a_time_in_the_organisers_zone(contest, organiser):
    for name, trial in (("ann", False), ("bob", False), ("untried", True)):
        contest.do(contest.rig.enter(name, trial=trial))
    organiser.create("Cup", "ANN", everyone="on", starts_at="2099-05-17T09:00", offset="+02:00")
    made = contest.get(f"{API}/cup").json()
    assert [row["bot"] for row in made["standings"]] == ["ann", "bob"]
    assert made["tournament"]["starts_at"].startswith("2099-05-17T07:00")


def test_a_tournament_is_steered_and_every_act_is_asked_about_and_logged(contest, organiser):
    for name in ("ann", "bob", "cy"):
        contest.do(contest.rig.enter(name))
    path = organiser.create("Cup", "ann", "bob", sign_up="on")
    for name, act in ACTS.items():
        asked = organiser.get(f"/organise/acts/{name}", tournament="Cup", owner="{0}<b>")
        assert ("cannot be undone" in asked.text) == act.final
        assert "<b>" not in asked.text
    for act, fields, state, entrants in (
        ("admit", {"bot": "cy"}, "waiting", 3),
        ("start", {}, "running", 3),
        ("pause", {"reason": "fire drill"}, "paused", 3),
        ("withdraw", {"bot": "bob"}, "paused", 2),
        ("resume", {}, "running", 2),
        ("cancel", {"reason": "out of time"}, "cancelled", 2),
    ):
        organiser.act(act, tournament="Cup", **fields)
        now = contest.get(f"{API}/cup").json()["tournament"]
        assert (now["state"], now["entrants"]) == (state, entrants)
    assert "Out of time." in contest.get(path).text
    refused = organiser.post("/organise/acts/pause", tournament="Cup", reason="too late")
    assert "is cancelled" in refusal_in(refused)
    assert 'value="too late"' in refused.text
    assert "fire drill" in organiser.get("/organise/log").text


def test_a_class_is_imported_plays_and_gets_a_gradebook_with_its_names(contest, organiser):
    roster = "Name,Student ID,Login\n=Ada,S123,\nZoë,S456,zed9\n".encode("cp1252")
    imported = organiser.post("/organise/owners", files={"roster": ("class.csv", roster)})
    assert imported.headers["cache-control"] == "no-store"
    people = list(csv.DictReader(io.StringIO(text_of(imported, "to-save").lstrip("\ufeff"))))
    for person, bot in zip(people, ("ann", "bob"), strict=True):
        assert person["owner"] in contest.get("/enter", person["token"]).text
        contest.bots(bot, bot=Cheap, owner=person["owner"])
    assert "0 new owners" in organiser.post("/organise/owners", files={"roster": roster}).text
    assert text_of(organiser.post("/organise/owners", roster="no header"), "roster") == "no header"

    path = organiser.create("Cup", everyone="on")
    organiser.wait_for("Cup")
    sheet = organiser.get(f"/organise{path}/gradebook.csv").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert {(row["bot"], row["name"]) for row in rows} == {("ann", "'=Ada"), ("bob", "Zoë")}
    assert {(row["id"], row["login"]) for row in rows} == {("S123", ""), ("S456", "zed9")}
    assert "S456 · zed9" in organiser.get("/organise/owners").text
    assert sum(float(row["points"]) for row in rows) == 1

    [first] = contest.get(f"{API}/cup/fixtures").json()["fixtures"]
    replay = {"tournament": "Cup", "fixture": first["key"]}
    assert "reason" in refusal_in(organiser.post("/organise/acts/replay", **replay))
    organiser.act("replay", reason="the network fell", **replay)
    organiser.wait_for("Cup")
    assert contest.get(f"{API}/cup/fixtures").json()["fixtures"][0]["match_id"] != first["match_id"]


def test_the_organiser_moderates(contest, organiser):
    ada = contest.owner("Ada")
    organiser.act("ban", owner="Ada")
    assert contest.get("/enter", ada).status_code == 403
    assert "Lift ban" in organiser.get("/organise/owners").text
    organiser.act("unban", owner="Ada")
    new = token_in(organiser.post("/organise/acts/reset-token", owner="Ada"))
    assert [contest.get("/enter", token).status_code for token in (ada, new)] == [401, 200]

    match = contest.play(*contest.bots("ann", "bob", bot=Cheap), deals=1).id
    assert "1 match" in organiser.get("/organise/collusion/handmaiden").text
    organiser.act("close-season", pool="handmaiden", season="Autumn")
    assert "Autumn" in contest.get("/leaderboard/handmaiden/seasons/1").text
    assert f"void?match={match}" in organiser.get(f"/matches/{match}").text
    organiser.act("void", match=match, reason="a test")
    assert contest.get(f"/api/v1/matches/{match}").json()["status"] == "void"
    for act, paused in (("resume-ladder", False), ("pause-ladder", True)):
        organiser.act(act)
        assert contest.arena.ladder.paused is paused
        assert ("resume-ladder" in organiser.get("/organise").text) is paused


def test_the_collusion_report_gives_each_pair_its_figures():
    pair = {"gainer": "ann", "partner": "bob", "matches": 40, "share": 0.8, "expected_share": 0.5}
    report = GetCollusionReportResponse(matches=900, pairs=[pair | {"chance": 0.002}])
    pools = Config().all_pools
    context = {"report": report, "pools": pools, "pool": pools["handmaiden"]}
    page = Site().render(Page("organise", "organising/collusion.html", context))
    assert re.findall(r'<td class="number">(.*?)<', page) == ["40 matches", "80%", "50%", "0.20%"]


def test_a_refusal_on_the_site_suggests_no_command(contest, organiser):
    replies = {
        'no owner named "nobody".': organiser.post("/organise/acts/ban", owner="nobody"),
        'no tournament named "Cup".': organiser.post("/organise/acts/pause", tournament="Cup"),
        "this needs an owner's token.": organiser.post("/enter/bots"),
    }
    for cause, reply in replies.items():
        assert cause in unescape(reply.text)
        assert "`arena" not in reply.text


def test_the_roster_form_advises_its_own_fields_and_they_work(contest):
    def sent(roster, **more):
        return Organiser(contest).post("/organise/owners", roster=roster, **more)

    assert 'Columns "name=HEADING"' in refusal_in(sent("Wer\nAnn Lee"))
    assert "1 new owner" in sent("Wer\nAnn Lee", column="name=Wer").text
    sent("name,owner,id\nBo Ray,bo,1")
    other = "name,owner,id\nCy Dunn,bo,2"
    assert refusal_in(sent(other)).endswith("use Overwrite.")
    assert "Cy Dunn" in sent(other, overwrite="on").text
    polish = {"roster": ("class.csv", "name\nŁukasz Żak".encode("cp1250"))}
    assert "Łukasz Żak" in sent("", files=polish, encoding="cp1250").text


def test_a_taken_name_is_refused_by_the_preview(contest):
    organiser = Organiser(contest)
    organiser.create("Cup", sign_up="on")
    same = {"pool": "handmaiden", "format": "round-robin", "seats": 2, "deals": 2, "move_time": 30}
    reply = organiser.post("/organise/new", name="cup", sign_up="on", **same)
    assert "exists; choose another name" in refusal_in(reply)
