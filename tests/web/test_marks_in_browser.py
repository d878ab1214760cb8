"""A review's marks and a bot's notes, in the replay."""

from playwright.sync_api import expect

from arena.web.local import records_app
from arena.web.replay.pages import MoveMark
from tests.web.matches import played


def test_a_mark_leads_to_the_choice_and_a_note_stays_text(page, serve):
    note = {"entrant": 1, "deal": 1, "at_move": 4, "text": "<img src=x> no hearts"}
    stray = {"entrant": 9, "deal": 1, "at_move": 10**6, "text": "from an edited file"}
    match = played("farmer-henry", deals=2) | {"notes": [note, stray]}
    page.goto(serve(records_app([match], [MoveMark(match["id"], 1, 4, 1, "JD is better.")])))
    page.get_by_role("link", name="Deal 2, move 5").click()
    notices = page.locator("[data-part=notices]")
    expect(notices).to_have_text("The next move is a mistake. JD is better.")
    expect(notices).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("ArrowRight")
    expect(notices).to_have_text("The bot's note: <img src=x> no hearts")
    expect(page.locator(".moves [aria-current] .badge")).to_have_text(["Mistake", "Note"])
