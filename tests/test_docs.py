"""The docs' examples run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from tests.manual import python_blocks

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
@pytest.mark.parametrize("page", ["README.md", "docs/writing-a-bot.md"])
async def test_every_bot_shown_plays_a_clean_match(rig, tmp_path, caplog, page, game):
    players = []
    for number, code in enumerate(python_blocks((ROOT / page).read_text("utf-8"))):
        (tmp_path / f"{number}.py").write_text(code)
        bot = load_bot(Source.parse(f"{number}.py", tmp_path))
        players.append(await rig.bot(bot.__name__, bot, game))
    assert players
    record = await rig.table(*players, *[None] * (4 - len(players)), game=game).result()
    assert [deal.incidents for deal in record.deals] == [(), ()]
    assert "Traceback" not in caplog.text


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []
