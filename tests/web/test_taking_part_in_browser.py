"""An owner enters a bot, and an organiser runs a tournament, in a real browser."""

import csv
import shlex

import pytest
from playwright.sync_api import expect

from arena.protocol.network.channels import Address
from tests.web.contest import Cheap, gated


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def rows_of(page, button, role):
    with page.expect_download() as download:
        press(page, button, role)
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_a_newcomer_signs_up_enters_a_bot_and_sees_it_pass_its_trial(page, open_contest):
    contest = open_contest('[pools.handmaiden]\ngame = "handmaiden"\nmove_time = 60')
    asked_for = []
    page.on("request", lambda request: asked_for.append(request.url))
    page.goto(contest.url)
    press(page, "Enter a bot", "link")
    page.get_by_label("Your name").fill("Ada")
    press(page, "Sign up")
    owner_token = page.locator(".secret pre").inner_text()
    page.get_by_label("Bot's name").fill("Careful one")
    page.get_by_label("Game").select_option("handmaiden")
    press(page, "Enter the bot")
    *_, server, _, token = shlex.split(page.locator(".secret pre").inner_text())
    expect(page.get_by_text("Waiting for it to connect")).to_be_visible()

    bot = gated(0)

    async def start():
        contest.rig.dial(token, bot, address=Address.parse(server))

    contest.do(start())
    expect(page.get_by_text("On trial")).to_be_visible()
    bot.allowed = 10**6
    expect(page.get_by_text("Passed its trial")).to_be_visible()
    expect(page.get_by_text(token)).to_be_visible()

    page.reload()
    expect(page.get_by_text("Version 1 has its token")).to_be_visible()
    assert token not in page.content()
    assert not [url for url in asked_for if token in url or owner_token in url]


@pytest.mark.long
def test_an_organiser_imports_a_class_and_runs_a_knockout(page, contest):
    page.goto(f"{contest.url}/organise/owners")
    page.get_by_label("Token").fill(contest.admin_token)
    press(page, "Sign in")
    roster = {"name": "class.csv", "mimeType": "text/csv", "buffer": "name\nZoë\nAl\nBo".encode()}
    page.get_by_label("Class list").set_input_files(roster)
    press(page, "Import")
    people = rows_of(page, "Download the tokens", "button")
    assert [person["name"] for person in people] == ["Zoë", "Al", "Bo"]
    held = type("Held", (gated(0), Cheap), {})
    for person, name in zip(people, ("ann", "bob", "cy"), strict=True):
        contest.bots(name, bot=held, owner=person["owner"])

    press(page, "New tournament", "link")
    page.get_by_label("Name", exact=True).fill("Spring cup")
    page.get_by_label("Game", exact=True).select_option("handmaiden")
    page.get_by_role("radio", name="Knockout").check()
    page.get_by_label("Owners sign up").check()
    page.get_by_label("Every bot on").check()
    page.get_by_text("More settings").click()
    for label, value in (("Seats a table", "2"), ("Seconds a move", "60")):
        page.get_by_label(label).fill(value)
    press(page, "Preview")
    expect(page.get_by_text("It waits for you to start it")).to_be_visible()
    page.wait_for_load_state()  # the text can show before the script that watches the form has run
    page.get_by_label("Deals a match").fill("2")
    expect(page.get_by_role("button", name="Preview your changes first")).to_be_disabled()
    press(page, "Preview again")
    press(page, "Create the tournament")
    press(page, "Start…", "link")
    expect(page.get_by_text("This cannot be undone")).to_be_visible()
    press(page, "Start it")

    press(page, "Spectators' page", "link")
    expect(page.get_by_role("region", name="Bracket")).to_contain_text("To be decided")
    expect(page.get_by_role("link", name="Watch 1 live match")).to_be_visible()
    held.allowed = 10**6
    winners = page.locator(".champion strong").inner_text().split(", ")  # a final can stay level
    assert sorted(page.locator(".bracket .last .through bdi").all_inner_texts()) == winners
    press(page, "Manage", "link")
    grades = rows_of(page, "Download the gradebook", "link")
    assert [row["bot"] for row in grades if row["place"] == "1"] == winners
    assert {row["name"] for row in grades} == {"Zoë", "Al", "Bo"}
