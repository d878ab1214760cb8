"""The workshop's cells in a real Jupyter kernel, and their replay in a real browser."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from arena import lab
from arena.sdk import Bot
from arena.web.replay.embedded import embedded_replay
from tests.manual import NOTEBOOKS, python_blocks
from tests.processes import LONGEST_RUN

pytestmark = pytest.mark.slow

AWAIT_TRIAL = """
import time
while "waiting for opponents" not in entry.status():
    time.sleep(0.2)
"""


def run_cells(cells, folder):
    from nbclient import NotebookClient
    from nbformat import v4

    notebook = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
    # A kernel may send one `print` in two parts.
    client = NotebookClient(
        notebook,
        timeout=LONGEST_RUN,
        coalesce_streams=True,
        resources={"metadata": {"path": folder}},
    )
    with ThreadPoolExecutor(1) as thread:  # Playwright's loop has this one
        thread.submit(client.execute).result()
    return [cell.outputs for cell in notebook.cells]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_the_pages_cells_play_show_duel_and_enter_a_bot(shell, page, kind):
    served = shell.serve("--no-house-bots")
    cells = [
        cell.replace("def move", f"{kind} move").replace("HOST:PORT", served.address)
        for cell in python_blocks(NOTEBOOKS)
    ]
    cells.insert(3, AWAIT_TRIAL)
    [shown], [verdict], *_ = run_cells(cells, shell.folder)

    assert verdict.text.startswith("stronger +")
    [trial] = served.matches()
    assert ("Cautious", 0) in [(entrant.bot, entrant.forfeits) for entrant in trial.entrants]
    assert shown.data["text/plain"].startswith("<Handmaiden, 12 deals: 1st ")
    page.set_content(shown.data["text/html"])
    expect(page.get_by_role("cell", name="Cautious")).to_be_visible()
    replay = page.frame_locator("iframe")
    replay.get_by_label("Deal", exact=True).select_option("12")
    replay.get_by_label("Whose view").select_option(label="What Cautious saw")
    expect(replay.locator("#replay")).to_have_attribute("aria-busy", "false")
    replay.get_by_label("One move on").click()
    expect(replay.locator("output")).to_contain_text("Move 1 of")
    expect(replay.locator("[data-part=table]")).to_contain_text("Cautious")


def test_a_name_stays_text_and_a_long_match_says_what_is_left_out(page):
    name = '"><b>x</b>&amp;'
    bot = type(name, (Bot,), {"move": lambda self, turn: turn.legal[0]})
    match = lab.play([bot, "low"], lab.terms("handmaiden", 2, {"move_limit": 30}, deals=26))
    assert match.entrants[0].bot == name
    page.set_content(embedded_replay(match))
    expect(page.get_by_role("cell", name=name)).to_be_visible()
    expect(page.frame_locator("iframe").locator("[data-part=table]")).to_contain_text(name)
    expect(page.get_by_text("the first 24 of 26 deals")).to_be_visible()
