"""An arena's site, in Chromium."""

import re

import pytest
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import expect

from arena.web.export import export_site
from tests.waiting import eventually
from tests.web.contest import Broken, Cheap, gated

SHORT_DEALS = """
[pools.handmaiden]
game = "handmaiden"
options = { move_limit = 20, stakes = "fixed" }
[pools.farmer-henry]
game = "farmer-henry"
options = { stall_limit = 4 }
"""
HURRY = "const wait = setTimeout; setTimeout = (act, ms) => wait(act, ms / 10);"
MOVES = ".card-table button:enabled"


@pytest.fixture(autouse=True)
def _hurried(page):
    """The pauses that are for a person's eye pass ten times as fast."""
    page.add_init_script(HURRY)


def test_the_leaderboard_changes_without_a_reload_and_keeps_the_focus(page, contest):
    [good], [bad] = contest.bots("good"), contest.bots("bad", bot=Broken)
    page.goto(contest.url)
    expect(page.get_by_text("No bot is rated yet")).to_be_visible()
    contest.play(good, bad)
    names = page.locator(".board tbody a")
    expect(names).to_have_text(["good", "bad"])
    expect(page.get_by_role("img", name="Online")).to_have_count(2)

    names.first.focus()
    [better], [worse] = contest.bots("bad"), contest.bots("good", bot=Broken)
    for _ in range(4):
        contest.play(better, worse)
    expect(names).to_have_text(["bad", "good"])
    expect(names.last).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name=re.compile("^The rating went from"))).to_be_visible()


def test_a_live_match_is_watched_with_hands_hidden_until_it_ends(page, contest):
    gate = gated(0)
    page.goto(f"{contest.url}/live")
    expect(page.get_by_text("No match is under way")).to_be_visible()
    table = contest.open(*contest.bots("a", "b", "c", "d", bot=gate), deals=1)
    page.get_by_role("link", name="Watch a, b, c, d").click()
    expect(page.locator(".hidden-hand")).to_have_count(4)

    gate.allowed = 3
    expect(page.locator(".log li")).to_have_count(4)
    expect(page.locator(".seat [data-card]")).to_have_count(0)
    gate.allowed = 10**6
    page.get_by_role("link", name="See the whole replay").click()
    expect(page.locator(".seat [data-card]")).to_have_count(28)
    assert page.url.endswith(f"/matches/{table.match.id}")


@pytest.mark.long
def test_a_watcher_follows_a_match_from_deal_to_deal_to_its_last_move(page, open_contest):
    contest, gate = open_contest(SHORT_DEALS), gated(0)
    terms = contest.arena.config.pool("handmaiden").terms
    table = contest.open(*contest.bots("a", "b", "c", "d", bot=gate), setup=terms.setup)
    page.goto(f"{contest.url}/live/{table.match.id}")
    expect(page.locator("#progress")).to_contain_text("Deal 1 of 2")
    gate.allowed = 10**6
    deals = contest.do(table.result()).deals
    expect(page.locator(".log li")).to_have_count(sum(1 + len(deal.moves) for deal in deals))
    expect(page.locator("#progress")).to_contain_text("Deal 2 of 2")
    expect(page.get_by_text("The deal is over.")).to_be_visible()


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
def test_a_person_plays_a_deal_to_its_end_across_a_reload(page, open_contest, game):
    contest = open_contest(SHORT_DEALS)
    contest.house("low", "high", bot=Cheap, pool=game)
    page.goto(f"{contest.url}/rules/{game}")
    page.get_by_role("link", name="Play a deal").click()
    page.get_by_label("Opponent 1").select_option("high")
    page.get_by_role("button", name="Deal the cards").click()

    move, ending = page.locator(MOVES).first, page.get_by_text(re.compile("^You finished in"))
    hand = "seat => [...seat.querySelectorAll('[data-card]')].map((card) => card.dataset.card)"
    expect(move).to_be_visible()
    expect(page.get_by_label("Time left")).to_have_text(re.compile(r"^[45]:\d\d$"))
    held = page.locator('[data-place="s"]').evaluate(hand)
    page.reload()
    expect(move).to_be_visible()
    assert page.locator('[data-place="s"]').evaluate(hand) == held

    while not ending.is_visible():
        move.press("Enter")
        expect(move.or_(ending)).to_be_visible()
    [match] = contest.get("/api/v1/matches").json()["matches"]
    [guest] = [entrant for entrant in match["entrants"] if entrant["bot"] == "Guest"]
    assert guest["forfeits"] == 0
    expect(ending).to_contain_text(f"You finished in {guest['place']}")
    page.get_by_role("link", name="See the whole replay").click()
    expect(page.get_by_text("Verified")).to_be_visible()


def test_a_closed_arena_leads_through_sign_in_to_the_page_that_was_wanted(page, open_contest):
    contest = open_contest("[access]\nsign_in_required = true")
    page.goto(f"{contest.url}/matches")
    page.get_by_label("Token").fill(contest.owner("Ada"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Matches", exact=True)).to_be_visible()
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("only for its members")).to_be_visible()


def test_no_page_is_wider_than_a_phone_or_loads_from_elsewhere(page, contest):
    long = "W" * 40
    match = contest.play(*contest.bots(long, bot=Broken), *contest.bots("<b>"), tournament=long).id
    contest.open(*contest.bots("M" * 40, "b", bot=gated(0)))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    paths = ["", "live", "matches", "play", "rules", "api", "sign-in", f"live/{match}"]
    for path in [*paths, f"bots/handmaiden/{long}", f"matches?pool=handmaiden&bot={long}"]:
        page.goto(f"{contest.url}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    assert all(url.startswith(f"{contest.url}/") for url in requests)


def test_an_exported_site_works_from_any_folder_of_a_plain_host(page, contest, serve, tmp_path):
    contest.play(*contest.bots("careful", "daring", bot=Cheap), deals=1)
    export_site(contest.folder, tmp_path / "out", 1)
    host = FastAPI()
    host.mount("/club/contest", StaticFiles(directory=tmp_path / "out", html=True))
    page.goto(f"{serve(host)}/club/contest/")
    page.get_by_role("link", name="careful").click()
    page.locator(".match-list time").click()
    expect(page.locator(".seat [data-card]")).to_have_count(14)


@pytest.mark.slow
def test_the_points_and_the_end_do_not_wait_for_the_slowed_table(page, open_contest):
    contest, gate = open_contest(SHORT_DEALS), gated(0)
    setup = contest.arena.config.pool("handmaiden").terms.setup
    table = contest.open(*contest.bots("a", "b", "c", "d", bot=gate), setup=setup)
    # The cards stay at the opening for good, so only the points' own question can bring news.
    page.route(re.compile(r"steps\.json\?deal="), lambda route: None)
    page.goto(f"{contest.url}/live/{table.match.id}")
    expect(page.get_by_text("Points after 0 of 2 deals")).to_be_visible()
    gate.allowed = 10**6
    best = max(entrant.points for entrant in contest.do(table.result()).entrants)
    expect(page.get_by_text("The match is over.")).to_be_visible()
    expect(page.locator(".tally td").first).to_have_text(f"{best:g}")


@pytest.mark.slow
def test_a_match_that_a_crash_has_lost_offers_no_replay(page, contest, console_errors):
    table = contest.open(*contest.bots("a", "b", bot=gated(0)))
    page.goto(f"{contest.url}/live/{table.match.id}")
    open_matches = contest.arena.open_matches
    known, open_matches.by_id = open_matches.by_id, {}  # as after a restart: not open, not stored
    expect(page.get_by_text("This match is lost")).to_be_visible()
    expect(page.get_by_role("link", name="See the whole replay")).to_be_hidden()
    open_matches.by_id = known
    page.goto("about:blank")
    assert all("404" in error for error in console_errors)
    console_errors.clear()


@pytest.mark.slow
def test_back_shows_the_present_position_and_an_old_tab_closes(page, open_contest):
    contest = open_contest(SHORT_DEALS)
    page.goto(f"{contest.url}/play")
    page.get_by_role("button", name="Deal the cards").click()
    page.locator(MOVES).first.press("Enter")
    expect(page.locator(MOVES).first).to_be_visible()
    present = page.locator(".sentence").text_content()
    page.get_by_role("link", name="Leave").click()
    page.wait_for_url("**/play/leave*")
    page.go_back()
    expect(page.locator(MOVES).first).to_be_visible()
    assert page.locator(".sentence").text_content() == present

    # Until the new table's cookie has come, the tab would be told that its deal was called off.
    held = []
    page.route(re.compile(r"steps\.json"), lambda route: held.append(route))
    eventually(lambda: page.evaluate("0") or held)  # any call delivers what is waiting
    page.request.post(f"{contest.url}/play", form={"pool": "handmaiden"})
    held[0].continue_()
    expect(page.get_by_text("This table is closed")).to_be_visible()
    expect(page.locator(MOVES)).to_have_count(0)


def test_on_a_phone_a_search_of_the_matches_shows_them_and_keeps_their_order(page, contest):
    pair = contest.bots("ann", "bob", bot=Cheap)
    first, _ = (contest.play(*pair, deals=1).id for _ in range(2))
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{contest.url}/matches?after=0")
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Bot", exact=True).fill("ann")
    page.get_by_role("button", name="Show the matches").click()
    expect(page.get_by_text("2 matches, oldest first.")).to_be_in_viewport()
    top = page.locator(".match-list > li").first
    expect(top).to_be_in_viewport()
    expect(top.locator("a").first).to_have_attribute("href", f"/matches/{first}")
