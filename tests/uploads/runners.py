"""Uploads and runners on an arena that is served in a process of its own."""

from arena.client.uploads import send
from arena.referee.causes import RUNNER_FAILED
from arena.v1.accounts_pb2 import RegisterRequest, SubmitRequest
from arena.v1.admin_pb2 import AddStaffRequest
from tests.waiting import eventually

SETTINGS = """
[pools.duel]
game = "handmaiden"
seats = 2
deals = 2
options = { move_limit = 10 }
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


def start_runner(shell, served, name, *flags, server=None, env=None):
    with served.client(served.admin_token) as client:
        token = client.admin.AddStaff(AddStaffRequest(name=name, role="runner")).token
    words = "runner", "--server", server or served.address, "--token", token, *flags
    runner = shell.start(*words, env=env)
    runner.expect("Connected")
    return runner


def rated(served, since=0):
    return [match for match in served.matches()[since:] if match.rated]


def plays_on(served):
    so_far = len(served.matches())
    eventually(lambda: rated(served, so_far))


def assert_no_forfeits(served):
    matches = served.matches()
    assert {match.void_reason for match in matches} <= {None, RUNNER_FAILED}
    assert not any(entrant.forfeits for match in matches for entrant in match.entrants)
