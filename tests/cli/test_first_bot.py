import signal

from tests.processes import all_ended
from tests.waiting import eventually

FIRST = """\
from arena.sdk import Bot, Turn

class First(Bot):
    def move(self, turn: Turn) -> str:
        return turn.legal[0]
"""


def test_a_newcomer_gets_a_bot_onto_the_ladder_and_nothing_is_left_running(shell):
    served = shell.serve(toml='[house]\nbots = ["random", "high", "low"]')
    at = ("--server", served.address)
    owner = shell.json("register", "ada", *at)["token"]
    token = shell.json("submit", "first", "--game", "handmaiden", *at, "--token", owner)["token"]
    bot = shell.start("run", shell.write("first.py", FIRST), *at, "--token", token)
    bot.expect(r"Trial passed[\s\S]*Match \w+: \w+ with [\d.]+ points, against \w+, \w+ and")

    rows = shell.json("leaderboard", "--game", "handmaiden", *at)
    assert {row["bot"] for row in rows} == {"first", "random", "high", "low"}

    bot.signal(signal.SIGINT)
    assert bot.wait() == 0
    children = served.descendants()
    served.signal(signal.SIGINT)
    assert served.wait() == 0
    eventually(lambda: all_ended(children))

    assert not any(entrant.forfeits for match in served.matches() for entrant in match.entrants)
    stored = b"".join(path.read_bytes() for path in served.data.glob("arena.db*"))
    assert owner.encode() not in stored
    assert token.encode() not in stored
    assert "Traceback" not in bot.output + served.output

    export = shell.run("export", "--data", "data").stdout
    assert "verify" in shell.run("verify", "-", input=export).stdout
