"""Every way in, at one rated table."""

import sys

import pytest

from tests.processes import Running, held_port
from tests.waiting import eventually
from tests.ways_in.servers import documented_location, nginx
from tests.wine import WindowsShell

pytestmark = [pytest.mark.slow, pytest.mark.windows]

SETTINGS = """
[endpoints]
allow = ["127.0.0.1"]

[pools.together]
game = "farmer-henry"
deals = 4
move_time = 10
"""
WEBHOOK = """
from arena.sdk import webhook_app
from sample_bots.counter import Counter

app = webhook_app(Counter)
"""


@pytest.fixture
def windows(tmp_path):
    with WindowsShell(tmp_path) as windows:
        yield windows


def submit(shell, name, server, *more):
    owner = shell.json("register", name, "--server", server)["token"]
    return shell.json(
        "submit", name, "--pool", "together", "--server", server, "--token", owner, *more
    )


def start_webhook(shell, port, secret):
    shell.write("hook.py", WEBHOOK)
    words = [sys.executable, "-m", "uvicorn", "hook:app", "--port", str(port)]
    shell.start(env={"ARENA_WEBHOOK_SECRET": secret}, kind=lambda _, *rest: Running(words, *rest))


def test_bots_that_come_in_by_every_way_play_one_rated_match(shell, windows):
    served = shell.serve("--no-house-bots", toml=SETTINGS)
    with nginx(shell.folder, documented_location(served.site)) as port, held_port() as hook_port:
        site = f"http://127.0.0.1:{port}"
        hook = submit(shell, "webhook", site, "--endpoint", f"http://127.0.0.1:{hook_port}/play")
        start_webhook(shell, hook_port, hook["webhook_secret"])
        for name, server, machine in [
            ("grpc", served.address, shell),
            ("websocket", site, shell),
            ("windows", site, windows),
        ]:
            token = served.enter(name, "together")
            machine.start("run", "low", "--server", server, "--token", token)
        rated = eventually(lambda: [record for record in served.matches() if record.rated])
        ranking = shell.json("leaderboard", "--pool", "together", "--server", site)
    record = rated[0]
    names = {"grpc", "websocket", "webhook", "windows"}
    assert {entrant.bot for entrant in record.entrants} == names
    assert [deal.incidents for deal in record.deals] == [()] * 4
    assert {row["bot"] for row in ranking if row["matches"]} == names
