"""An owner's pages, over HTTP."""

import re
from dataclasses import replace

from arena.actions.bots import ACTIONS
from arena.settings.config import Listening
from arena.storage.accounts import registry
from tests.processes import held_port
from tests.waiting import soon
from tests.web.contest import Broken, Cheap
from tests.web.organiser import Organiser, post, refusal_in, token_in

BOT = "/enter/bots/handmaiden/careful"


def submit(contest, owner, bot="careful", **more):
    return post(contest, "/enter/bots", owner, bot=bot, pool="handmaiden", **more)


def test_sign_up_needs_the_invite_code_even_where_all_else_needs_sign_in(open_contest):
    contest = open_contest(
        '[access]\nregistration = "invite"\ninvite_codes = ["maple-otter"]\nsign_in_required = true'
    )
    assert 'name="invite"' in contest.get("/enter").text
    wrong = post(contest, "/enter", owner='"Ada"', invite="oak")
    assert "invite code is wrong" in refusal_in(wrong)
    assert 'value="&#34;Ada&#34;"' in wrong.text
    welcome = post(contest, "/enter", owner="Ada", invite=" Maple-Otter ")
    token = token_in(welcome)
    assert welcome.cookies["arena_token"] == token
    again = contest.get("/enter", token).text
    assert "Your bots" in again
    assert token not in again


def test_a_roster_arena_says_where_to_get_a_token(open_contest):
    contest = open_contest('[access]\nregistration = "roster"')
    page = contest.get("/enter").text
    assert "Get your token from the organiser" in page
    assert 'name="owner"' not in page
    assert post(contest, "/enter", owner="Ada").status_code == 403


def test_the_limit_on_registrations_counts_each_visitors_own_address(open_contest):
    contest = open_contest("[limits]\nregistrations_an_address = 1")

    def sign_up(owner, address):  # as a proxy on the site's machine passes it on
        reply = contest.http.post(
            "/enter", data={"owner": owner}, headers={"X-Forwarded-For": address}
        )
        contest.http.cookies.clear()
        return reply.status_code

    assert [sign_up("a", "192.0.2.1"), sign_up("b", "192.0.2.1")] == [200, 429]
    assert sign_up("b", "192.0.2.2") == 200


def test_the_command_names_the_arena_as_the_visitor_reaches_it(contest):
    backend, ada = contest.backend, contest.owner("Ada")
    cases = (
        ("localhost:8080", False, None, "localhost:50051"),
        ("lab.example:8080", False, None, "grpc://lab.example:50051"),
        ("lab.example", True, None, "lab.example:50051"),
        ("[::1]", True, None, "grpcs://[::1]:50051"),
        ("$(boom)", False, None, "127.0.0.1:50051"),
        ("lab.example", False, "bots.example:443", "bots.example:443"),
    )
    for number, (host, tls, stated, server) in enumerate(cases):
        backend.for_bots = replace(backend.for_bots, port=50051, tls=tls)
        settings = {"server": Listening(public_address=stated)}
        backend.config = backend.config.model_copy(update=settings)
        contest.http.headers["Host"] = host
        reply = submit(contest, ada, f"bot-{number}")
        assert f"arena run bot.py --server {server} --token {token_in(reply)}<" in reply.text


def test_a_refused_bot_keeps_what_was_typed_and_a_known_name_makes_no_version(contest):
    ada = contest.owner("Ada")
    refused = submit(contest, ada, "counter", description="</textarea> mine")
    assert "house keeps the name" in refusal_in(refused)
    assert "&lt;/textarea&gt; mine</textarea>" in refused.text
    assert token_in(submit(contest, ada, "  Very  careful/ü "))
    assert "already" in refusal_in(submit(contest, ada, "very careful/Ü"))
    [path] = re.findall(r'href="(/enter/bots/.*?)"', contest.get("/enter", ada).text)
    assert "Version 1 " in contest.get(path, ada).text


def test_an_owner_looks_after_a_bot_and_nobody_else_can(contest):
    ada, bo = contest.owner("Ada"), contest.owner("Bo")
    first = token_in(submit(contest, ada))

    def stored():
        with contest.backend.reading() as reader:
            db = reader.db
            bot = registry.find_bot(db, "handmaiden", "careful")
        return bot.number, bot.state, bot.description

    for step in (f"/{action}" for action in ACTIONS):
        assert contest.get(BOT + step, ada).status_code == 200
        assert post(contest, BOT + step, bo).status_code == 404
        assert post(contest, BOT + step, first).status_code == 403
    assert contest.get(f"{BOT}/no-such-action", ada).status_code == 404
    assert stored() == (1, "active", "")

    post(contest, f"{BOT}/describe", ada, text="Plays low")
    post(contest, f"{BOT}/pause", ada)
    too_long = post(contest, f"{BOT}/describe", ada, text="x" * 501)
    assert "too long" in refusal_in(too_long)
    assert "x" * 501 in too_long.text
    assert stored() == (1, "paused", "Plays low")
    post(contest, f"{BOT}/retire", ada)
    assert stored()[1] == "retired"
    post(contest, f"{BOT}/resume", ada)

    rotated = token_in(post(contest, f"{BOT}/rotate", ada))
    assert [contest.get(BOT, token).status_code for token in (first, rotated)] == [401, 403]
    assert token_in(post(contest, f"{BOT}/submit", ada)) != rotated
    assert stored() == (2, "active", "Plays low")
    new = token_in(post(contest, "/enter/token", ada))
    assert [contest.get(BOT, token).status_code for token in (ada, new)] == [401, 200]


def test_a_challenge_leads_to_its_match(open_contest):
    contest = open_contest('[pools.handmaiden]\ngame = "handmaiden"\ndeals = 1\nmove_time = 30')
    ada = contest.owner("Ada")
    contest.bots("careful", "daring", bot=Cheap, owner="Ada")
    refused = post(contest, f"{BOT}/challenge", ada, **{"opponents-1": "dareing"})
    assert 'no bot named "dareing"' in refusal_in(refused)
    assert "<option selected>dareing</option>" in refused.text
    played = post(contest, f"{BOT}/challenge", ada, opponents=" daring \r\n\r\n")
    match = contest.get(f"/api/v1{played.headers['location']}").json()
    assert {"careful", "daring"} <= {entrant["bot"] for entrant in match["entrants"]}
    assert not match["rated"]


def test_a_failed_trial_shows_its_cause_and_links_to_its_own_deal_and_move(contest):
    ada = contest.owner("Ada")
    [player] = contest.bots("careful", bot=Broken, owner="Ada", trial=True)
    contest.do(soon(lambda: player.notice))
    asked = [contest.get(path, ada).text for path in (BOT, "/bots/handmaiden/careful")]
    assert "Its last trial failed. Its own code failed (ValueError" in asked[0]
    assert "ValueError" in asked[0].partition("<h2>Incidents")[2]
    for page in asked:
        link, move = re.search(r"#deal=2&amp;move=(\d+).*deal 2, move (\d+)", page).groups()
        assert int(link) + 1 == int(move)


def test_a_version_that_is_rolled_back_to_is_not_told_why_it_was_sent_away(contest):
    ada = contest.owner("Ada")
    [first] = contest.bots("careful", owner="Ada")
    assert "Roll back" not in contest.get(BOT, ada).text
    contest.bots("careful", owner="Ada")
    assert "rollback" in first.cut_off
    assert 'value="1"' in contest.get(f"{BOT}/rollback", ada).text
    assert "not a whole number" in refusal_in(post(contest, f"{BOT}/rollback", ada, to="x"))
    post(contest, f"{BOT}/rollback", ada, to="1")
    page = contest.get(BOT, ada).text
    assert "Version 1 ·" in page
    assert "Start version 1" in page
    assert "replaced" not in page


def test_replacing_a_bots_token_shuts_out_every_version_that_can_play_or_the_chosen_one(contest):
    ada = contest.owner("Ada")
    _, first = contest.do(contest.rig.enter("careful", owner="Ada"))
    second = token_in(post(contest, f"{BOT}/submit", ada))

    def working(*tokens):
        return [contest.get(BOT, token).status_code != 401 for token in tokens]

    third = token_in(post(contest, f"{BOT}/rotate", ada, version="2"))
    assert working(first, second, third) == [True, False, True]
    both = re.findall(r"--token (bot_\w+)", post(contest, f"{BOT}/rotate", ada).text)
    assert working(first, third, *both) == [False, False, True, True]
    assert contest.get(f"{BOT}/rotate", ada).text.count("<option") == 3


def test_both_pages_give_a_bots_status_and_tell_no_retired_one_to_start(contest):
    ada = contest.owner("Ada")
    submit(contest, ada)
    for path in (BOT, "/bots/handmaiden/careful"):
        assert ">Offline</span>" in contest.get(path, ada).text
    post(contest, f"{BOT}/retire", ada)
    for path in (BOT, "/bots/handmaiden/careful"):
        assert not re.search("arena run|Play a match", contest.get(path, ada).text)


def test_a_challenge_names_the_version_that_plays_and_offers_only_bots_that_would(contest):
    ada, bo = contest.owner("Ada"), contest.owner("Bo")
    contest.bots("careful", owner="Ada")
    contest.bots("keen", "resting", owner="Bo")
    post(contest, "/enter/bots/handmaiden/resting/pause", bo)
    post(contest, f"{BOT}/submit", ada)
    page = contest.get(BOT, ada).text
    assert "Version 1, and 2 is next" in page
    assert "Challenge with version 1" in page
    assert set(re.findall(r'<option value="(\w+)"', page)) == {"keen"}


def test_a_new_version_of_a_called_bot_is_not_promised_that_the_old_one_plays_on(open_contest):
    contest = open_contest('[endpoints]\nallow = ["127.0.0.1/32"]')
    ada = contest.owner("Ada")
    with held_port() as port:
        submit(contest, ada, endpoint=f"127.0.0.1:{port}")
        assert "only if the new one has another endpoint" in contest.get(f"{BOT}/submit", ada).text


def test_a_new_season_starts_a_new_line_on_the_chart(contest):
    bots = contest.bots("careful", "daring", bot=Cheap)
    contest.play(*bots, deals=1)
    Organiser(contest).act("close-season", pool="handmaiden")
    contest.play(*bots, deals=1)
    page = contest.get("/bots/handmaiden/careful").text
    assert page.count('class="floor"') == 2
    assert ">new season</text>" in page
