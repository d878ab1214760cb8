"""A student's page says what to change, and reveals no marked deal."""

import base64
import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from arena.marking.reports.feedback import marked_failures
from arena.records.match_json import ClaimedMatch
from tests.processes import Shell
from tests.programs import need_bubblewrap
from tests.web.matches import played

pytestmark = pytest.mark.long

MARK = ("mark", "in", "--game", "farmer-henry", "--out", "marks", "--baseline", "low", "--jobs", 1)
HEAD = "from arena.sdk import Bot\nclass B(Bot):\n    def move(self, turn):\n"
BOTS = {
    "waster": "        return max(turn.playable, key=turn.cost, default=turn.legal[0])",
    "stuck": "        raise KeyError",
    "spy": """\
        cards = "spied_" + "_".join(turn.hand)
        print(cards, flush=True)
        turn.note = cards
        if turn.deal == 0 and not turn.refusal:
            return cards
        if turn.deal == 1:
            raise type(cards, (Exception,), {})(cards)
        return turn.legal[0]""",
}


@pytest.fixture(scope="module")
def marking(tmp_path_factory):
    need_bubblewrap()
    with Shell(tmp_path_factory.mktemp("feedback")) as shell:
        for name, body in BOTS.items():
            shell.write(f"in/{name}/bot.py", f"{HEAD}{body}\n")
        shell.run(*MARK, "--deals", 12, "--opponent", "low", "--seed", 1)
        yield shell


def opened(marking, name):
    """A page's text, with all that it has packed."""
    text = (marking.folder / f"marks/feedback/{name}.html").read_text("utf-8")
    [match] = re.findall(r'application/json;base64,(.*?)"', text)
    [frames] = re.findall(r'data-files="(.*?)"', text)
    match, frames = base64.b64decode(match), gzip.decompress(base64.b64decode(frames))
    return text + match.decode() + frames.decode(), json.loads(match)


def test_nothing_on_a_page_comes_from_a_marked_deal(marking):
    text, practice = opened(marking, "spy")
    marked = [*map(json.loads, marking.run("export", "--data", "marks").stdout.splitlines())]
    secrets = {match["secret"] for match in marked} | {d["seed"] for d in marked[0]["deals"]}
    assert not [secret for secret in secrets if secret in text]

    hands, match = set(), ClaimedMatch.read(practice).record()
    for deal in match.deals:
        state = match.record(deal).start()
        for move in deal.moves:
            hands.add("_".join(state.hands[deal.seats.index(0)]))
            state.play(move)
    spied = set(re.findall(r"spied_((?:[2-9TJQKA][CDHS]_?)+)", text))
    assert len(spied) > 20
    assert {cards for cards in spied if not any(hand.startswith(cards) for hand in hands)} == set()
    assert "It gave an illegal move (" in text
    assert "It failed, first with an exception at line 10 of bot.py" in text


@pytest.mark.parametrize(
    ("detail", "shown"),
    [
        ("KeyError at bot.py:7", "It failed, first with KeyError at line 7 of bot.py"),
        ("KeyError at 7H8H9H.py:7", "It failed"),
        ("KeyError at bot.py:70809010", "It failed"),
    ],
)
def test_a_failures_place_cannot_spell_out_cards(tmp_path, detail, shown):
    (tmp_path / "bot.py").touch()
    match = played("farmer-henry", deals=1)
    incident = {"seat": 0, "kind": "error", "detail": f"Its own code failed ({detail}), so"}
    match["deals"][0]["incidents"] = [incident]
    assert marked_failures([ClaimedMatch.read(match).record()], tmp_path) == {shown: 1}


def test_a_working_bots_page_says_what_to_change_and_replays_it_on_a_phone(marking, page):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto((marking.folder / "marks/feedback/waster.html").as_uri())
    expect(page.get_by_text("The better move was mostly a cheaper card")).to_be_visible()
    page.locator(".marks a").first.click()
    expect(page.locator("[data-part=notices]")).to_contain_text("The next move is a mistake.")
    expect(page.locator(".moves [aria-current] + li")).to_contain_text("Your bot ")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_bot_that_never_moved_is_not_said_to_have_played(marking):
    text, _ = opened(marking, "stuck")
    assert "Your bot's stand-in leads" in text
    assert not re.search("Your bot (leads|beats|trumps|cannot)", text)
    assert "raise KeyError" in text
