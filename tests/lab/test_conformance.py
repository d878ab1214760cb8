import shutil

import pytest

from arena import lab
from arena.lab.conformance import checks
from arena.lab.conformance.checks import CheckResult, check_bot, kinds_in
from arena.lab.projects import write_definitions
from arena.sdk.loading.sources import Source
from arena.settings.samples import sample_names
from engine import find_game
from tests.programs import JAVASCRIPT, PYTHON, need_javascript_bot


async def failures(bot, folder=None, game="farmer-henry", move_time=30, bank=30):
    terms = lab.terms(game, move_time=move_time, bank=bank)
    findings = await check_bot(Source.parse(bot, folder), terms)
    failed = {
        f.check: f"{f.detail} {f.advice}" for f in findings if f.verdict is CheckResult.FAILED
    }
    assert failed or {finding.verdict for finding in findings} == {CheckResult.PASSED}
    return failed


@pytest.mark.parametrize("name", sample_names())
async def test_every_sample_passes(name):
    assert await failures(name, move_time=0.002, bank=600) == {}  # `search` heeds the move time


async def test_the_javascript_bot_passes():
    need_javascript_bot()
    assert await failures("cmd:node main.js", JAVASCRIPT, "handmaiden") == {}


def test_the_kinds_of_turn_follow_from_the_options():
    game, pay = find_game("handmaiden"), frozenset({"pay", "take"})
    assert pay in kinds_in(game.setup(4, {"stakes": "fixed"}))
    assert pay not in kinds_in(game.setup(4))


TURNS, RETRY = "plays every kind of turn", "tries again after a refused move"
PYTHON_FAULTS = {
    "does not load": ("def move(", "connects", "process ended"),
    "declines": (
        "def move(self, turn): ...\n    def on_match_start(self, match): 1 / 0",
        TURNS,
        "failed to start: ZeroDivisionError",
    ),
    "always wants a card": ("def move(self, turn): return turn.playable[0]", TURNS, "IndexError"),
    "ignores the legal moves": ("def move(self, turn): return turn.hand[0]", TURNS, "is illegal"),
    "fails under one option": (
        "def move(self, turn):\n        return turn.legal[0] * "
        "(turn.match.setup.options['after_pickup'] != 'next')",
        TURNS,
        "With --option after_pickup=next",
    ),
    "is upset by a refusal": (
        "def move(self, turn): return turn.legal[99 if turn.refusal else 0]",
        RETRY,
        "IndexError",
    ),
    "shares state between matches": (
        "def on_match_start(self, match): type(self).latest = self\n"
        "    def move(self, turn): return turn.legal[0] if self.latest is self else 'theirs'",
        "plays matches in parallel",
        "state apart",
    ),
}


@pytest.mark.parametrize("fault", PYTHON_FAULTS)
async def test_a_faulty_python_bot_fails_the_check_for_its_fault(tmp_path, fault):
    code, check, words = PYTHON_FAULTS[fault]
    (tmp_path / "bot.py").write_text(f"from arena.sdk import Bot\nclass B(Bot):\n    {code}\n")
    assert words in (await failures("bot.py", tmp_path))[check]


async def test_a_program_that_never_answers_is_told_to_flush(tmp_path):
    bot = f"stdio:{PYTHON} -c 'import sys; sys.stdin.read()'"
    assert "flush" in (await failures(bot, tmp_path, move_time=0.1, bank=0))[TURNS]


RESUMES = "resumes after a dropped connection"
PROTOCOL_FAULTS = {
    "no token": ('metadata.set("authorization"', 'metadata.set("token"', "connects", "metadata"),
    "no pong": ('case "ping"', 'case "pang"', "answers a ping", "Pong"),
    "strict": (
        'case "notice":',
        "case undefined: process.exit(1);\ncase 'notice':",
        "ignores a message that it does not know",
        "Skip any message",
    ),
    "bad contribution": ("randomBytes(32)", "randomBytes(8)", TURNS, "64 lower-case hex digits"),
    "no reconnection": ("await sleep(wait", "await sleep(1e6 + wait", RESUMES, "did not come back"),
    "forgets its matches": (
        "this.#stream = stream;",
        "this.#stream = stream; if (this.again) this.bot.move = null; this.again = true;",
        RESUMES,
        "Its own code failed",
    ),
}


@pytest.mark.parametrize("fault", PROTOCOL_FAULTS)
async def test_a_faulty_grpc_client_fails_the_check_for_its_fault(tmp_path, monkeypatch, fault):
    need_javascript_bot()
    old, new, check, words = PROTOCOL_FAULTS[fault]
    for file in JAVASCRIPT.glob("*.js"):
        (tmp_path / file.name).write_text(file.read_text().replace(old, new))
    shutil.copy(JAVASCRIPT / "package.json", tmp_path)
    (tmp_path / "node_modules").symlink_to(JAVASCRIPT / "node_modules", target_is_directory=True)
    write_definitions(tmp_path / "proto")
    if never_comes := {"no pong": "PONG_TIME", "no reconnection": "RETURN_TIME"}.get(fault):
        monkeypatch.setattr(checks, never_comes, 0.5)
    assert words in (await failures("cmd:node main.js", tmp_path))[check]
