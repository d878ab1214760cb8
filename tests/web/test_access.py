"""Every route, found from the app, and every action's form, tried by every kind of visitor."""

import re
from html import unescape

import pytest
from fastapi import routing

from arena.actions import bots
from arena.storage.accounts import staff
from arena.web.organising.acts import ACTS
from tests.server.test_access import ADMIN, ANYONE, OWNER, READERS, RUNNER, STAFF
from tests.web.organiser import Organiser

# Written out here, apart from the code, so that a new route takes a decision in two places.
ALLOWED = [
    (ANYONE, "GET /sign-in, POST /sign-out, GET /enter, POST /enter"),
    (OWNER | STAFF, "POST /sign-in"),
    (
        READERS,
        """GET /, GET /leaderboard, GET /leaderboard/{pool}, GET /bots/{pool}/{name:path},
        GET /leaderboard/{pool}/divisions/{division}, GET /api/v1/leaderboard.csv,
        GET /leaderboard/{pool}/snapshots/{snapshot}, GET /api/v1/schedule,
        GET /leaderboard/{pool}/snapshots/{snapshot}/divisions/{division},
        GET /leaderboard/{pool}/seasons/{season}/divisions/{division},
        GET /leaderboard/{pool}/seasons/{season}, GET /matches, GET /matches/{match_id},
        GET /matches/{match_id}/record.json, GET /matches/{match_id}/deals/{deal}/{viewer}.json,
        GET /live, GET /live/{match_id}, GET /live/{match_id}/steps.json, GET /metrics,
        GET /play, POST /play, GET /play/table, GET /play/steps.json, POST /play/steps.json,
        GET /play/leave, POST /play/leave, GET /rules, GET /rules/{name},
        GET /rules/{name}/{edition}, GET /rules/{name}/{edition}.py, GET /enter/bots, GET /room,
        GET /tournaments, GET /tournaments/{tournament}, GET /tournaments/{tournament}/room,
        GET /tournaments/{tournament}/tables/{number}, GET /api, GET /api/v1/openapi.json,
        GET /api/v1/arena, GET /api/v1/pools, GET /api/v1/leaderboard, GET /api/v1/live,
        GET /api/v1/bots/{pool}/{name:path}, GET /api/v1/matches, GET /api/v1/matches.jsonl,
        GET /api/v1/matches/{match_id}, GET /api/v1/tournaments,
        GET /api/v1/tournaments/{tournament}, GET /api/v1/tournaments/{tournament}/fixtures""",
    ),
    (
        OWNER,
        """POST /tournaments/{tournament}, POST /enter/bots, GET /enter/upload, POST /enter/upload,
        GET /enter/bots/{pool}/{name}, POST /enter/bots/{pool}/{name}/challenge,
        GET /enter/bots/{pool}/{name}/{action}, POST /enter/bots/{pool}/{name}/{action},
        GET /enter/token, POST /enter/token, GET /enter/team/{action}, POST /enter/team/{action}""",
    ),
    (OWNER | STAFF, "GET /enter/bots/{pool}/{name}/code, GET /enter/bots/{pool}/{name}/logs"),
    (
        STAFF,
        """GET /organise, GET /organise/log, GET /organise/owners, GET /organise/collusion/{pool},
        GET /organise/tournaments/{tournament},
        GET /organise/tournaments/{tournament}/gradebook.csv""",
    ),
    (
        ADMIN,
        """GET /organise/staff, POST /organise/owners, GET /organise/new, POST /organise/new,
        GET /organise/owners/erase, POST /organise/owners/erase,
        GET /organise/acts/{name}, POST /organise/acts/{name}""",
    ),
]
ROUTES = {route.strip(): who for who, routes in ALLOWED for route in routes.split(",")}
FOR_ASSISTANTS = {"reset-token", "deadline", "lift-deadline", "replay", "replay-missed"}
NOT_PAGES = {"/static", "/rpc/{service}/{method}"}  # the referee checks a relayed call
PARTS = {"pool": "handmaiden", "tournament": "cup", "name": "a", "name:path": "a"}


def tokens_of(contest):
    rig, owner = contest.rig, contest.owner("ann")
    tokens = {"owner": owner, "bot": contest.do(rig.submit(owner, "a"))}
    for role in staff.StaffRole:
        tokens[role] = contest.do(contest.arena.store.write(staff.add, f"the {role}", role))
    return tokens | {"admin": contest.admin_token}


def is_let_in(contest, route, token):
    method, path = route.split()
    path = re.sub(r"{(.*?)}", lambda part: PARTS.get(part[1], "1"), path)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    fields = (
        {"token": token or "", "enter": "nobody", "owner": "nobody"} if method == "POST" else None
    )
    reply = contest.http.request(method, path, data=fields, headers=headers)
    contest.http.cookies.clear()
    assert reply.status_code < 500 and reply.status_code != 429, route
    is_sent_away = reply.headers.get("location", "").startswith("/sign-in")
    return not (is_sent_away or reply.status_code in (401, 403) or "this needs" in reply.text)


def test_every_route_has_its_visitors_listed(contest):
    flattened = getattr(routing, "iter_route_contexts", iter)  # older releases keep a flat list
    routes = [route for route in flattened(contest.app.routes) if route.path not in NOT_PAGES]
    served = {f"{method} {r.path}" for r in routes for method in r.methods - {"HEAD"}}
    assert served == ROUTES.keys()


@pytest.mark.parametrize("who", sorted(ANYONE | RUNNER))
def test_every_route_and_form_admits_its_own_visitors_and_no_others(open_contest, who):
    contest = open_contest("[access]\nsign_in_required = true" if who != "visitor" else "")
    token = tokens_of(contest).get(who)
    Organiser(contest).create("Cup", "a", sign_up="on")
    allowed = dict(ROUTES)
    for method in ("GET", "POST"):
        for name in ACTS:
            allowed[f"{method} /organise/acts/{name}"] = STAFF if name in FOR_ASSISTANTS else ADMIN
        allowed |= {f"{method} /enter/bots/handmaiden/a/{name}": OWNER for name in bots.ACTIONS}
    allowed["POST /enter/token"] = allowed.pop("POST /enter/token")  # last, as it ends the token
    wrong = [r for r, them in allowed.items() if is_let_in(contest, r, token) != (who in them)]
    assert wrong == []


def test_an_assistant_is_offered_all_that_they_may_do_and_nothing_else(contest):
    token, organiser = tokens_of(contest)["assistant"], Organiser(contest)
    contest.bots("b", "c")
    organiser.create("Cup", "a", "b", "c", absent_wait=0)
    organiser.wait_for("Cup")
    organiser.act("deadline", pool="handmaiden", time="2999-01-01T00:00")
    to_visit, seen = ["/tournaments", "/tournaments/cup/tables/1", "/enter", "/matches"], set()
    while to_visit:
        seen.add(path := to_visit.pop())
        reply = contest.get(path, token)
        assert reply.status_code == 200, path
        assert "Import a roster" not in reply.text
        links = re.findall(r'href="(/organise[^"]*|/matches/\w+)"', reply.text)
        to_visit = list({*to_visit, *map(unescape, links)} - seen)
    assert set(re.findall(r"/acts/([\w-]+)", " ".join(seen))) == FOR_ASSISTANTS


def test_an_assistant_is_offered_no_replay_that_a_later_round_rests_on(contest):
    token, organiser = tokens_of(contest)["assistant"], Organiser(contest)
    for name in "bcd":
        contest.do(contest.rig.enter(name))
    organiser.create("Cup", *"abcd", format="knockout", absent_wait=0)
    organiser.wait_for("Cup")
    for who, rounds in ((token, {"r2"}), (contest.admin_token, {"r1", "r2"})):
        page = contest.get("/tournaments/cup/tables/1", who).text
        assert set(re.findall(r"fixture=(r\d)", page)) == rounds
