"""The manual's WebSocket bot, in a real browser."""

import re

import pytest

from tests.programs import ROOT
from tests.waiting import eventually

pytestmark = pytest.mark.slow


def test_the_manuals_bot_passes_its_trial(contest, page):
    code = re.search(r"```js\n(.*?)```", (ROOT / "docs/connecting.md").read_text(), re.DOTALL)[1]
    player, token = contest.do(contest.rig.enter("ada", trial=True))
    page.goto(contest.url)
    page.evaluate(f"([SITE, TOKEN]) => {{ {code} }}", [contest.url.replace("http", "ws"), token])
    eventually(lambda: player.version.passed_trial)
