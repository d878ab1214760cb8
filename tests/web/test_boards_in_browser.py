"""A person plays a game without cards."""

import pytest
from playwright.sync_api import expect

from arena.web.replay.embedded import embedded_replay
from tests.games.samples import WORDS, game
from tests.web.test_boards import FOUR, play, pool

pytestmark = pytest.mark.long


def start(page, contest):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(f"{contest.url}/play")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Your turn")).to_be_visible()
    [table] = contest.arena.open_matches.by_id.values()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    return table.match.deal


def test_a_board_is_played_by_click_and_by_key(open_contest, page):
    deal = start(page, open_contest(pool(FOUR, "options = { opening = 0 }")))
    expect(page.get_by_role("group", name="Guest").get_by_role("img", name="red")).to_be_visible()
    page.get_by_role("button", name="Play 4: row 2,").click()
    expect(page.locator("button.cell .disc")).to_have_count(2)
    expect(page.locator(".cell.changed")).to_have_attribute("data-at", "35")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("button.cell .disc")).to_have_count(4)
    assert deal.moves == ["4", "1", "5", "1"]


def test_any_of_hundreds_of_moves_is_found_and_played_as_it_is_spelt(open_contest, page):
    deal = start(page, open_contest(pool(game(WORDS))))
    field, odd = page.get_by_label("Find a move"), "a  <b>é</b>: ♞"
    field.fill("Bxc3")
    expect(page.locator(".options button")).to_have_text(["Bxc3", "bxc3"])
    field.press("Enter")
    page.locator(".options button:enabled", has_text="<b>é").click()
    field.fill("499")
    assert f"Guest plays {odd}." in page.locator(".log").inner_text()
    page.get_by_role("button", name="word 499").click()
    expect(page.get_by_text("You finished in joint 1st place")).to_be_visible()
    assert deal.moves[::2] == ["Bxc3", odd, "word 499"]


def test_a_notebook_draws_the_board(open_contest, page):
    match = play(open_contest(pool(FOUR)), FOUR)
    page.set_content(embedded_replay(match))
    replay = page.frame_locator("iframe")
    expect(replay.locator(".cell")).to_have_count(42)
    replay.get_by_role("button", name="To the end").click()
    expect(replay.locator(".cell .disc")).to_have_count(len(match.deals[0].moves))
