"""The match page, the replay and the card table, in Chromium."""

import json
import re
import shutil
from dataclasses import asdict
from importlib.metadata import EntryPoint

import pytest
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import expect

from arena.referee.sights import Sight
from arena.web.local import records_app
from arena.web.replay.pages import read_replay
from arena.web.site import STATIC, Site
from arena.web.table.frame import frame
from engine import Record, find_game
from engine.records import steps
from engine.registry import GAMES_GROUP, installed
from tests.web import plug_in
from tests.web.matches import WORKED_EXAMPLE, played

SHORT = {"handmaiden": {"move_limit": 20}, "farmer-henry": {"stall_limit": 4}}

READ_TABLE = """() => ({
  turn: document.querySelector(".seat[aria-current]")?.dataset.seat ?? null,
  legal: [...document.querySelectorAll("[data-move]")].map((m) => m.dataset.move).sort(),
  hands: [...document.querySelectorAll(".seat")].map((seat) =>
    [...seat.querySelectorAll("[data-card]")].map((card) => card.dataset.card).sort()),
})"""


@pytest.fixture
def view(page, serve):
    def open_record(record, place=""):
        page.goto(f"{serve(records_app([record]))}/records/1{place}")
        expect(page.locator(".felt")).to_be_visible()

    return open_record


def short(game, **more):
    return played(game, options=SHORT[game], **more)


def expect_move(page, move):
    expect(page.locator("output")).to_have_text(re.compile(f"^Move {move} of"))


@pytest.mark.parametrize("game", SHORT)
def test_stepping_through_a_deal_shows_each_hand_the_turn_and_the_legal_moves(page, view, game):
    match, requests = short(game), []
    page.on("request", lambda request: requests.append(request.url))
    view(match)
    record = Record.from_json(match["deals"][0])
    state = record.start()
    for _ in steps(state, record.moves):
        page.keyboard.press("ArrowRight")
        turn = None if state.to_move is None else str(state.to_move)
        hands = [sorted(hand) for hand in state.hands]
        assert page.evaluate(READ_TABLE) == {"turn": turn, "legal": state.legal, "hands": hands}
    expect(page.locator(".prompt")).to_have_text(re.compile(r"^The deal is over\. It \w+"))
    expect(page.locator(".sentence")).to_contain_text("Took 125 ms")
    assert {url.split("/")[2] for url in requests} == {page.url.split("/")[2]}


def test_keys_buttons_the_scrubber_and_the_list_all_move_the_replay(page, view):
    view(WORKED_EXAMPLE)
    for key, move in [("End", 5), ("ArrowRight", 5), ("ArrowLeft", 4), ("Home", 0)]:
        page.keyboard.press(key)
        expect_move(page, move)
    page.get_by_label("One move on").click()
    expect(page.locator(".sentence")).to_have_text("Seat 0 leads 6♥.")
    page.get_by_role("slider").fill("2")
    expect(page.locator(".centre .note")).to_have_text(["Force of Sixes", "↺ Play goes right"])
    page.keyboard.press("ArrowRight")
    expect_move(page, 3)
    page.get_by_role("link", name="a Force on Seat 0").click()
    expect_move(page, 4)


def test_play_runs_on_into_the_next_deal_and_pause_stops_it(page, view):
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    view(short("handmaiden"), "#deal=1&move=17")
    page.keyboard.press("Space")
    page.clock.run_for(1000)
    expect_move(page, 19)
    page.get_by_label("Pause").click()
    page.clock.run_for(9000)
    expect_move(page, 19)
    page.get_by_label("Play", exact=True).click()
    page.clock.run_for(3000)
    expect(page.get_by_label("Deal", exact=True)).to_have_value("2")
    expect_move(page, 0)


def test_a_copied_link_opens_the_same_move_as_the_same_bot_saw_it(page, view):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    view(short("handmaiden"))
    page.get_by_label("Play back deal 2", exact=True).click()
    expect(page.get_by_label("Deal", exact=True)).to_have_value("2")
    page.get_by_label("Whose view").select_option(label="What daring saw")
    expect(page.locator(".hidden-hand")).to_have_count(3)
    page.get_by_role("slider").fill("7")
    before = page.evaluate(READ_TABLE)
    page.get_by_text("Copy a link to this move").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.goto("about:blank")
    page.goto(link)
    expect_move(page, 7)
    assert page.evaluate(READ_TABLE) == before
    expect(page.locator("[data-place=s] .name")).to_have_text("daring")


def test_an_incident_links_to_its_move_and_what_bots_wrote_stays_text(page, view):
    view(short("farmer-henry", names=["a", "<i>b</i>", "c", "d"], clumsy=1))
    page.locator(".incidents a").first.click()
    expect(page.locator(".stage .notice").last).to_contain_text(
        "<i>b</i> (error): Its own code failed (<i>oops</i>)"
    )
    expect(page.locator(".seat[aria-current] .name")).to_have_text("<i>b</i>")
    assert page.locator("i").count() == 0


def test_the_policy_stops_a_script_that_finds_its_way_into_a_page(page, view, console_errors):
    view(WORKED_EXAMPLE)
    with page.expect_console_message():
        page.evaluate("""() => {
          const script = document.createElement("script");
          script.textContent = "window.ran = true";
          document.body.append(script);
        }""")
    assert page.evaluate("window.ran") is None
    assert all("Content Security Policy" in error for error in console_errors)
    console_errors.clear()


def test_a_deal_that_fails_to_load_can_be_tried_again(page, view, console_errors):
    view(short("handmaiden"))
    page.route("**/deals/2/*", lambda route: route.abort(), times=1)
    page.get_by_label("Deal", exact=True).select_option("2")
    expect(page.locator(".stage .notice.bad")).to_contain_text("the site did not answer")
    page.get_by_text("Try again").click()
    expect(page.locator(".felt")).to_be_visible()
    assert "ERR_FAILED" in console_errors.pop()


def test_a_game_with_no_drawing_is_shown_plainly(page, view, monkeypatch):
    entry = EntryPoint("snap", "tests.web.plug_in:GAME", GAMES_GROUP)
    monkeypatch.setitem(installed(GAMES_GROUP), "snap", entry)
    view(plug_in.RECORD, "#deal=1&move=2")
    expect(page.locator(".sentence")).to_contain_text("Seat 1 plays knock.")
    expect(page.locator(".centre .note")).to_have_text(["Knocked: yes"])
    expect(page.locator(".pile").get_by_label("Two of clubs")).to_be_visible()
    expect(page.get_by_role("group", name="Seat 5").get_by_label("Joker")).to_be_visible()
    expect(page.locator(".prompt [data-move]")).to_have_text("Knock")


def test_long_names_and_five_seats_fit_a_phone(page, view):
    page.set_viewport_size({"width": 360, "height": 740})
    view(short("handmaiden", names=[letter * 40 for letter in "WMXYZ"], clumsy=0))
    page.get_by_text("Check that the deals were fair").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    rights = "(cards) => cards.map((card) => card.getBoundingClientRect().right)"
    assert max(page.locator(".card").evaluate_all(rights)) <= 360


def test_the_theme_follows_the_system_until_it_is_switched(page, view):
    page.emulate_media(color_scheme="dark")
    view(WORKED_EXAMPLE)
    paper = "getComputedStyle(document.body).backgroundColor"
    dark = page.evaluate(paper)
    page.get_by_label("Switch between light and dark").click()
    light = page.evaluate(paper)
    page.reload()
    assert page.evaluate(paper) == light != dark


def test_a_page_works_as_static_files_in_any_folder(page, serve, tmp_path):
    replay = read_replay("matches/m1", short("farmer-henry"))
    match_page = replay.page()
    shutil.copytree(STATIC, tmp_path / "static")
    for path, text in [(match_page.file, Site(static=True).render(match_page)), *replay.files()]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    host = FastAPI()
    host.mount("/club/2030", StaticFiles(directory=tmp_path))
    page.goto(f"{serve(host)}/club/2030/matches/m1.html#deal=2&move=3&view=0")
    expect_move(page, 3)
    expect(page.get_by_role("link", name="lucky", exact=True)).to_have_attribute(
        "href", "../bots/farmer-henry/lucky.html"
    )
    with page.expect_download() as download:
        page.get_by_text("Download the record", exact=True).click()
    assert json.loads(download.value.path().read_text()) == replay.data


def sit_down(page, state, game):
    """Replace the page with a table for the seat on turn. Its moves go to `window.chosen`."""
    seat = state.to_move
    sight = Sight(0, state.table(), {seat: state.hands[seat]}, (), seat, state.legal)
    turn = frame(game, sight, ["a", "b", "c"], seat, {})
    page.evaluate(
        """async (frame) => {
          const { Table } = await import("/static/table.js");
          const root = document.createElement("div");
          document.querySelector("main").replaceChildren(root);
          window.chosen = [];
          new Table(root, { onMove: (move) => chosen.push(move) }).draw(frame);
        }""",
        asdict(turn),
    )


def test_a_person_can_choose_one_legal_move_by_keyboard(page, view):
    view(WORKED_EXAMPLE)
    record = Record.from_json(WORKED_EXAMPLE)
    state = record.start()
    state.play("6H")
    sit_down(page, state, record.setup.game)
    expect(page.locator(".prompt")).to_contain_text("Your turn")
    assert page.evaluate(READ_TABLE)["legal"] == ["6D", "6S", "7D", "9D", "JD", "TD", "draw"]
    page.get_by_role("button", name="Six of diamonds").focus()
    for key in ("ArrowRight", "Enter", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("chosen") == ["6S"]
    expect(page.locator(".card-table button:enabled")).to_have_count(0)


def test_a_person_picks_one_of_many_bids_from_a_list(page, view):
    view(WORKED_EXAMPLE)
    deck = [card for card in WORKED_EXAMPLE["deck"] if card[0] != "A"]
    deck.insert(20, deck.pop(deck.index("6D")))
    game = find_game("handmaiden")
    state = game.setup(3, {"stakes": "rising"}).start(deck=deck)
    state.play("6H")
    state.play("6D")
    sit_down(page, state, game)
    expect(page.locator("option")).to_have_text([f"Pay {chips}" for chips in range(1, 11)])
    page.get_by_role("combobox").select_option("pay:10")
    page.get_by_role("button", name="Pay 10").click()
    assert page.evaluate("chosen") == ["pay:10"]


def test_the_keys_work_after_any_control_and_back_undoes_a_choice_of_deal(page, view):
    view(short("farmer-henry"))
    deal = page.get_by_label("Deal", exact=True)
    page.get_by_role("link", name="Play back deal 2").click()
    expect(deal).to_have_value("2")
    page.go_back()
    expect(deal).to_have_value("1")
    expect(page.locator("#replay")).to_have_attribute("aria-busy", "false")
    deal.press("ArrowRight")
    expect_move(page, 1)
    expect(deal).to_have_value("1")
    page.get_by_role("button", name="To the start").press("Space")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()

    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Skip to its end").click()
    expect(page.locator(".prompt")).to_contain_text("It stalled")
