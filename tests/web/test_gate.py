"""Sign-in, forms from other sites, and the limits on requests."""

import re

import pytest

from arena.protocol.errors import Reason, Refusal
from arena.storage.accounts.staff import replace_admin_token
from arena.v1 import site_pb2
from arena.v1.site_pb2_grpc import SiteServiceStub
from arena.web.http import gate
from arena.web.routes import ROUTERS

CLOSED = "[access]\nsign_in_required = true"


def test_signing_in_keeps_the_token_from_scripts_pages_and_urls(contest):
    token = contest.owner("Ada <b>")
    reply = contest.http.post("/sign-in", data={"token": f' "{token}"\n', "then": "/matches"})
    assert (reply.status_code, reply.headers["location"]) == (303, "/matches")
    assert {"httponly", "samesite=lax"} <= set(reply.headers["set-cookie"].lower().split("; "))
    page = contest.get("/").text
    assert "Ada &lt;b&gt;" in page
    assert token not in page

    contest.http.post("/sign-out")
    assert "Ada" not in contest.get("/").text


def test_a_token_that_cannot_sign_in_is_explained_and_not_echoed(contest):
    _, bot_token = contest.do(contest.rig.enter("careful"))
    for token, why in ((bot_token, "a bot"), ("owner_123", "not know"), ("", "No token")):
        reply = contest.http.post("/sign-in", data={"token": token})
        assert reply.status_code == 401
        assert why in reply.text
        assert not token or token not in reply.text
    assert not contest.http.cookies


def test_sign_in_leads_only_to_this_site(contest):
    for then in ("//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid", ""):
        reply = contest.http.post("/sign-in", data={"token": contest.admin_token, "then": then})
        assert reply.headers["location"] == "/"


def test_a_replaced_token_signs_its_holder_out(contest):
    contest.http.post("/sign-in", data={"token": contest.admin_token})
    assert "Sign out" in contest.get("/").text
    contest.do(contest.arena.store.write(replace_admin_token))
    assert "Sign in" in contest.get("/").text
    assert contest.get("/api/v1/leaderboard", contest.admin_token).status_code == 401


def test_only_this_sites_own_pages_may_send_a_form(contest):
    for headers, status in (
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": contest.url}, 303),
        ({"Sec-Fetch-Site": "same-origin"}, 303),
    ):
        reply = contest.http.post("/sign-in", data={"token": contest.admin_token}, headers=headers)
        assert reply.status_code == status, headers


def test_an_arena_that_requires_sign_in_shows_a_stranger_nothing(open_contest):
    contest = open_contest(CLOSED)
    paths = {getattr(route, "path", "/matches/m1") for router in ROUTERS for route in router.routes}
    assert len(paths) > 5
    for path in {*paths, "/metrics"} - gate.OPEN_TO_STRANGERS:
        path = re.sub(r"{.*?}", "handmaiden", path)
        reply = contest.get(path)
        assert reply.status_code == 401 or reply.headers["location"].startswith("/sign-in"), path
        assert contest.http.post(path).status_code == 401
    assert contest.get("/sign-in").status_code == 200
    assert contest.get("/static/site.css").status_code == 200
    assert contest.get("/", contest.owner("Ada")).status_code == 200


def test_a_large_body_is_refused_with_or_without_its_length(contest):
    body = b"token=" + b"x" * gate.MOST_BODY_BYTES
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert contest.http.post("/sign-in", content=body, headers=form).status_code == 413
    pieces = iter([b"a=" + b"x" * 600_000, b"&b=" + b"x" * 600_000])
    assert contest.http.post("/sign-in", content=pieces, headers=form).status_code == 413


def test_a_flood_is_refused_and_costs_those_who_signed_in_nothing(open_contest, monkeypatch):
    monkeypatch.setitem(gate.REQUESTS_A_SECOND, "address", 2)
    contest = open_contest("")
    monkeypatch.setattr(gate, "monotonic", lambda: 1.0)
    statuses = [contest.get("/sign-in").status_code for _ in range(2 * gate.BURST_SECONDS + 1)]
    assert statuses == [200] * 2 * gate.BURST_SECONDS + [429]
    assert contest.get("/sign-in", contest.owner("Ada")).status_code == 200


def test_the_referee_shows_its_tables_to_nobody_but_the_site(contest):
    stub, request = SiteServiceStub(contest.rig.channel), site_pb2.ListTablesRequest()

    async def ask(token):
        return await contest.rig.call(stub.ListTables, request, token)

    for token in (None, contest.owner("Ada"), contest.admin_token):
        with pytest.raises(Refusal) as refused:
            contest.do(ask(token))
        assert refused.value.reason in (Reason.BAD_TOKEN, Reason.NOT_ALLOWED)
    assert not contest.do(ask(contest.arena.site_key)).tables
