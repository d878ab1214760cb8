"""Tournaments on the site, in its API and in a static export."""

import re

import pytest
from fastapi import routing

from arena.protocol.errors import Refusal
from arena.queries.lookups import slug
from arena.server.serving import SERVICES
from arena.web.export import export_site
from arena.web.organising.acts import ACTS
from tests.rig import Calls
from tests.waiting import soon
from tests.web.contest import Cheap
from tests.web.organiser import Organiser, post, refusal_in, without_echo

API = "/api/v1/tournaments"


@pytest.fixture
def organiser(contest):
    return Organiser(contest)


def routes(contest, method):
    # An older FastAPI has no nested routers to open.
    found = getattr(routing, "iter_route_contexts", iter)(contest.app.routes)
    return {
        route.path_format for route in found if method in (getattr(route, "methods", None) or ())
    }


def test_a_knockout_shows_its_winner_bracket_and_matches_everywhere(contest, organiser, tmp_path):
    names = ["ann", "bob", "<i>cy</i>"]
    contest.bots(*names, bot=Cheap)
    path = organiser.create("<b>Cup</b> 1/2", *names, format="knockout")
    organiser.wait_for("<b>Cup</b> 1/2")

    [listed] = contest.get(API).json()["tournaments"]
    assert (listed["state"], listed["entrants"]) == ("finished", 3)
    assert path == f"/tournaments/{listed['slug']}"
    whole = contest.get(f"{API}/{listed['slug']}").json()
    assert [table["onward"] for table in whole["bracket"]] == [1, 1, None]
    winners = {row["bot"] for row in whole["standings"] if row["place"] == 1}
    assert set(whole["bracket"][-1]["through"]) == winners
    fixtures = contest.get(f"{API}/{listed['slug']}/fixtures").json()["fixtures"]
    played = {f["match_id"] for f in fixtures if f["deals"]}
    assert len(played) == listed["matches_played"] >= 2

    page, tables = contest.get(path).text, contest.get(f"{path}/tables/1").text
    title = "Joint winners" if len(winners) > 1 else "Winner"
    assert title in page
    assert page.count("goes through") == 2 + len(winners)
    assert set(re.findall(r'href="/matches/(\w+)"', tables)) == played
    assert f'href="{path}"' in contest.get(f"/matches/{min(played)}").text
    for text in (
        page,
        tables,
        contest.get("/tournaments").text,
        organiser.get(f"/organise{path}").text,
    ):
        assert "&lt;b&gt;Cup" in text
        assert not re.search("<[bi]>", text)

    out = tmp_path / "out"
    export_site(contest.folder, out, replays=1)
    [page_file] = out.glob("tournaments/*.html")
    assert title in page_file.read_text("utf-8")
    assert not [*out.rglob("~*")]
    for file in out.rglob("*.html"):
        text = file.read_text("utf-8")
        assert "data-live" not in text
        for link in re.findall(r'(?:href|src)="([^"#]+)', text):
            assert (file.parent / link).is_file(), (file, link)


def test_a_gauntlet_names_its_opponents_and_whoever_is_waited_for(contest, organiser, arena):
    assert "No tournaments yet" in contest.get("/tournaments").text
    contest.bots("wall")
    contest.do(contest.rig.enter("sleepy"))
    path = organiser.create("Marks", "sleepy", format="gauntlet", opponents="wall", absent_wait=900)
    [running] = contest.arena.tournaments.runners.values()
    contest.do(soon(lambda: running.attendance.waiting_for))
    page = contest.get(path).text
    assert re.search(r"come online:\s*<bdi>sleepy</bdi>\.", page)
    assert re.search(r"come online:\s*<bdi>sleepy</bdi>\.", contest.get("/room").text)
    said = arena("tournament", "standings", "Marks", "--server", contest.arena.local_address).out
    assert said.endswith("It is waiting for sleepy to come online.\n")
    assert "<bdi>wall</bdi>" in page.partition("Everyone plays against")[2].partition("Rounds")[0]


def test_the_room_of_an_arena_that_requires_sign_in_says_who_is_waited_for(open_contest):
    contest = open_contest("[access]\nsign_in_required = true")
    contest.bots("wall")
    contest.do(contest.rig.enter("sleepy"))
    Organiser(contest).create("Cup", "sleepy", "wall", absent_wait=900)
    [running] = contest.arena.tournaments.runners.values()
    contest.do(soon(lambda: running.attendance.waiting_for))
    for token in (contest.owner("ada"), contest.admin_token):
        assert re.search(r"come online:\s*<bdi>sleepy</bdi>\.", contest.get("/room", token).text)


def test_lists_and_tables_come_a_page_at_a_time(contest, organiser, monkeypatch):
    monkeypatch.setattr("arena.web.tournaments.overview.TABLES_A_PAGE", 2)
    for name in "abcd":
        contest.do(contest.rig.enter(name))
    organiser.create("first", sign_up="on")
    path = organiser.create("second", *"abcd")
    organiser.wait_for("second", "running")
    newest = contest.get(API, page_size=1).json()
    oldest = contest.get(API, page_size=1, page_token=newest["next_page_token"]).json()
    assert [page["tournaments"][0]["name"] for page in (newest, oldest)] == ["second", "first"]
    assert oldest["next_page_token"] == ""

    pages = [contest.get(f"{API}/SECOND/fixtures", page_token=n).json() for n in ("", 1, 2)]
    assert [page["next_page_token"] for page in pages] == ["1", "2", ""]
    assert len({f["key"] for page in pages for f in page["fixtures"]}) == 6
    assert [contest.get(f"{path}/tables/{n}").status_code for n in (0, 3, 4)] == [404, 200, 404]
    assert contest.get(f"{API}/second/fixtures", page_token=3).status_code == 400


def test_an_owner_signs_up_one_bot_and_may_take_it_back(contest, organiser):
    ada = contest.owner("Ada")
    for name in ("careful", "daring"):
        contest.do(contest.rig.enter(name, owner="Ada"))
    path = organiser.create("Open cup", sign_up="on")
    assert "Sign in to take part" in contest.get(path).text
    assert post(contest, path, enter="careful").status_code == 401
    assert 'name="enter" value="daring"' in contest.get(path, ada).text
    assert post(contest, path, ada, enter="careful").status_code == 303
    assert "an owner has one entry" in refusal_in(post(contest, path, ada, enter="daring"))
    assert post(contest, path, contest.owner("Bo"), leave="careful").status_code == 403
    assert 'name="leave" value="careful"' in contest.get(path, ada).text
    assert post(contest, path, ada, leave="careful").status_code == 303
    assert "Nobody has entered yet" in contest.get(path).text


def test_no_route_or_rpc_shows_a_private_tournament_or_who_is_behind_a_name(
    contest, organiser, tmp_path
):
    organiser.post("/organise/owners", roster="owner,name,email\nkite,Ada Lovelace,al@example.org")
    contest.bots("careful", bot=Cheap, owner="kite")
    contest.bots("daring", bot=Cheap)
    for name, private in (("Exam one", "on"), ("Open cup", "")):
        organiser.create(name, "careful", "daring", private=private)
        organiser.wait_for(name)
    [hidden] = organiser.get(f"{API}/Exam one/fixtures").json()["fixtures"]
    outsider = contest.owner("Bo")
    secrets = re.compile(f"Exam one|{slug('Exam one')}|{hidden['match_id']}|Lovelace|al@example")

    def visit(route, token, tournament, match, method="GET"):
        values = {
            "tournament": tournament,
            "match_id": match,
            "pool": "handmaiden",
            "name": "careful",
        }
        path = re.sub(r"{(\w+)}", lambda found: values.get(found[1], "1"), route)
        query = {"game": "handmaiden"}
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        reply = contest.http.request(method, path, params=query, headers=headers)
        return reply.status_code, without_echo(reply)

    seen_by_organiser = set()
    for route in routes(contest, "GET"):
        asked = slug("Exam one"), hidden["match_id"]
        if "collusion" not in route:
            seen_by_organiser |= set(secrets.findall(visit(route, contest.admin_token, *asked)[1]))
        for token in (None, outsider):
            assert not secrets.search(visit(route, token, "Open cup", "0")[1]), route
            if re.search("{tournament}|{match_id}", route):
                unknown = visit(route, token, "~0", "0")
                assert visit(route, token, *asked) == unknown, route
                assert visit(route, token, "exam ONE", hidden["match_id"]) == unknown, route
    assert len(seen_by_organiser) == 5
    for route in routes(contest, "POST"):
        if "{tournament}" in route:
            refused = visit(route, outsider, "Exam one", "", "POST")
            assert refused == visit(route, outsider, "none", "", "POST")
    for unknown in ("Exam one", "none"):
        assert contest.get("/api/v1/matches", tournament=unknown).status_code == 404
    for spelling in ("OPEN CUP", slug("Open cup")):
        assert len(contest.get("/api/v1/matches", tournament=spelling).json()["matches"]) == 1
    assert {row["owner"] for row in contest.get(f"{API}/Open cup").json()["standings"]} == {None}

    def ask(method, token):
        given = {"tournament": "Exam one", "id": hidden["match_id"], "pool": "handmaiden"}
        given |= {"bot": "careful", "other": "daring", "with_fixtures": True}
        fields = {k: v for k, v in given.items() if k in method.input_type.fields_by_name}
        calls = Calls(contest.rig, method.containing_service, token)

        async def call():
            return await getattr(calls, method.name)(**fields)

        try:
            return str(contest.do(call()))
        except Refusal:
            return ""

    reads = [
        method
        for service in SERVICES
        for method in service.descriptor.methods
        if method.name.startswith(("Get", "List")) and "Collusion" not in method.name
    ]
    for token, visible in ((None, 0), (outsider, 0), (contest.admin_token, 4)):
        assert len({s for method in reads for s in secrets.findall(ask(method, token))}) == visible

    export_site(contest.folder, tmp_path / "out", replays=5)
    for file in (tmp_path / "out").rglob("*.*"):
        assert not secrets.search(f"{file.name} {file.read_text('utf-8')}"), file


def test_every_form_ignores_other_sites_and_the_organisers_refuse_an_owner(contest):
    forged = {"Authorization": f"Bearer {contest.admin_token}", "Sec-Fetch-Site": "cross-site"}
    forms = [re.sub("{.*?}", "x", route) for route in routes(contest, "POST")]
    assert {"/enter", "/tournaments/x", "/organise/acts/x"} <= set(forms)
    forms.remove("/rpc/x/x")  # It is no form, and takes no cookie that another site could borrow.
    for path in forms:
        assert "another site" in contest.http.post(path, headers=forged).text, path
    signed_in = {"Cookie": f"arena_token={contest.admin_token}"}
    call = contest.http.post("/rpc/arena.v1.AdminService/ListOwners", json={}, headers=signed_in)
    assert call.status_code in (401, 403)

    ada = contest.owner("Ada")
    own = {r for r in routes(contest, "GET") | routes(contest, "POST") if r.startswith("/organise")}
    for path in {re.sub("{.*?}", "x", r) for r in own} | {f"/organise/acts/{act}" for act in ACTS}:
        assert contest.get(path).headers["location"].startswith("/sign-in?then="), path
        assert contest.get(path, ada).status_code == 403, path
        assert post(contest, path, ada).status_code in (403, 405), path
