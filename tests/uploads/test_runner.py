"""Real runners, with real sandboxes, as an organiser starts them."""

import psutil
import pytest

from arena.client.uploads import send
from arena.referee.causes import RUNNER_FAILED
from arena.v1.accounts_pb2 import RegisterRequest, SubmitRequest
from tests.processes import all_ended, held_port
from tests.waiting import eventually

pytestmark = pytest.mark.long

SETTINGS = """
[pools.duel]
game = "handmaiden"
seats = 2
deals = 2
[ladder]
settled_every = 0
"""
BOT = """import time
from arena.sdk import Bot
class Mine(Bot):
    def move(self, turn):
        print("thinking")
        {}
        return turn.legal[0]
"""
STEADY = BOT.format("time.sleep(0.02)")


def upload(served, name, code=STEADY, file="bot.py", pool="duel"):
    """Returns its owner's token."""
    with served.client() as client:
        token = client.accounts.Register(RegisterRequest(owner=name)).token
    with served.client(token) as client:
        data = code if isinstance(code, bytes) else code.encode()
        send(client, SubmitRequest(pool=pool, bot=name), file, data)
    return token


def rated(served, since=0):
    return [match for match in served.matches()[since:] if match.rated]


def plays_on(served):
    so_far = len(served.matches())
    eventually(lambda: rated(served, so_far))


def own_runner(served):
    children = psutil.Process(served.process.pid).children()
    return next((each for each in children if "arena.runner.running" in each.cmdline()), None)


def test_an_upload_reaches_the_leaderboard_and_outlives_the_runner_and_the_arena(shell):
    flags = "--run-uploads", "--jobs", 1, "--no-house-bots"
    with held_port() as port:
        served = shell.serve(*flags, toml=SETTINGS, port=port)
        ada = upload(served, "ada")
        upload(served, "bob")
        plays_on(served)
        board = shell.json("leaderboard", "--server", served.address, "--pool", "duel")
        assert "ada" in str(board)
        own = "--server", served.address, "--token", ada
        eventually(lambda: "thinking" in shell.run("logs", "ada", *own).stdout)

        runner = own_runner(served)
        sandboxes = eventually(lambda: (found := runner.children(True))[2:] and found)
        runner.kill()
        served.expect("the runner ended")
        eventually(lambda: all_ended(sandboxes))
        plays_on(served)

        runner = own_runner(served)
        served.process.kill()
        eventually(lambda: all_ended([runner]))
        plays_on(served := shell.serve(*flags, port=port))
    matches = served.matches()
    assert {match.void_reason for match in matches} <= {None, RUNNER_FAILED}
    assert not any(entrant.forfeits for match in matches for entrant in match.entrants)
