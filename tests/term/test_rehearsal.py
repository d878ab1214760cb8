"""A whole term by the words of docs/courses.md, from a wheel installed outside the checkout."""

import csv
import re
import shlex
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from hatchling.builders.wheel import WheelBuilder
from playwright.sync_api import expect

from tests.chat import chat_server
from tests.manual import DOCS
from tests.private_ca import issue
from tests.processes import Served, Shell, all_ended, held_port
from tests.programs import ROOT, need_bubblewrap
from tests.waiting import eventually
from tests.ways_in.servers import documented, documented_location, nginx

GUIDE = (DOCS / "courses.md").read_text("utf-8")
GAME = "domineering"
BOT = """\
from arena.sdk import Bot

class Mine(Bot):
    def move(self, turn):
        return turn.legal[{}]
"""
TEAMS = ["Otters", "Herons", "Kites", "Larks", *(f"Team {number}" for number in range(5, 41))]
NAMED = {0: "Ada King", 1: "Zoë Brandt", 3: "Hal Okafor", 6: "Kit Lindqvist", 9: "Lara Quenneville"}
CLASS = [
    {
        "Name": (name := NAMED.get(number, f"Pupil Number{number}")),
        "ID": f"u{770_000 + number}",
        "Email": f"{name.split()[-1].lower()}@example.org",
        "Team": TEAMS[number // 3],
        "Section": "AB"[number // 3 % 2],
    }
    for number in range(120)
]
FEW_DEALS = ("--deals", 12, "--seed", "term")


class Term:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.tls = issue(folder / "tls", "localhost")
        self.site_port = stack.enter_context(held_port())
        location = documented_location(f"http://127.0.0.1:{self.site_port}")
        self.url = f"https://localhost:{stack.enter_context(nginx(folder, location, self.tls))}"
        self.chat = stack.enter_context(chat_server())
        self.ours = {"https://arena.example.org": self.url}
        """What stands for each of the guide's example values."""
        self.teacher = self.machine("teacher")

    def machine(self, name):
        (home := self.folder / name).mkdir()
        own = [f"XDG_CONFIG_HOME={home}", f"ARENA_CA={self.tls.ca}", "PYTHONPATH="]
        return self.stack.enter_context(Shell(home, ["env", *own, self.folder / "venv/bin/arena"]))

    def logged_in(self, name, token):
        machine = self.machine(name)
        machine.run(*self.words("arena login --server"), input=token)
        return machine

    def fitted(self, text):
        for example, value in self.ours.items():
            text = text.replace(example, str(value))
        return text

    def words(self, start):
        """The guide's one command that starts so."""
        [line] = re.findall(f"^{re.escape(start)}.*", GUIDE, re.MULTILINE)
        return shlex.split(self.fitted(line))[1:]

    def serve(self, start):
        words = self.words(start)
        served = self.teacher.start(*words, "--port", 0, "--http-port", self.site_port, kind=Served)
        served.await_start(self.teacher.folder / words[2])
        return served

    def get(self, path, **params):
        trust = ssl.create_default_context(cafile=self.tls.ca)
        reply = httpx.get(f"{self.url}/{path}", params=params, verify=trust, timeout=90)
        return reply.raise_for_status()

    def board(self, **params):
        rows = self.get("api/v1/leaderboard", game=GAME, **params).json()["rows"]
        return {row["bot"]: row for row in rows}

    def snapshots(self):
        [pool] = (p for p in self.get("api/v1/pools").json()["pools"] if p["name"] == GAME)
        return [snapshot["name"] for snapshot in pool["snapshots"]]


@pytest.fixture
def term():
    need_bubblewrap()
    with TemporaryDirectory() as name, ExitStack() as stack:
        (folder := Path(name)).chmod(0o755)  # a sandbox's user must be able to read the install
        [wheel] = WheelBuilder(str(ROOT)).build(directory=name, versions=["standard"])
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        pip = [sys.executable, "-m", "pip", "--python", folder / "venv", "install", "--quiet"]
        pinned = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
        subprocess.run([*pip, *pinned, wheel, "apprise"], check=True)
        yield Term(folder, stack)


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def from_now(**time):
    return (datetime.now(UTC) + timedelta(**time)).isoformat()


def open_the_course(term):
    teacher = term.teacher
    teacher.run(*term.words("arena init"))
    shutil.copy(Path(__file__).with_name(f"{GAME}.py"), teacher.folder / "term")
    teacher.run(*term.words("arena check"))
    term.ours |= {"0 18 * * fri": "* * * * *", "discord://WEBHOOK-ID/TOKEN": term.chat.url + "up"}
    # To spare the cores. A bot whose rating has settled must still play after the restart.
    slowly = "[ladder]\nprovisional_every = 8\nsettled_every = 8\n[house]\nbots = ['random']\n"
    teacher.write("term/arena.toml", term.fitted(documented("toml", "Algorithms 2")) + slowly)
    served = term.serve("arena serve --data term")
    rows = [CLASS[0].keys(), *(person.values() for person in CLASS)]
    teacher.write("class.csv", "\n".join(map(",".join, rows)))
    teacher.run(*term.words("arena admin roster"))
    tokens = {row["name"]: row["token"] for row in sheet(teacher.folder / "class-tokens.csv")}
    assert len(set(tokens.values())) == 120
    tokens["grace"] = teacher.json(*term.words("arena admin staff add"))["token"]
    term.ours["2030-05-17T18:00"] = from_now(hours=2)
    teacher.run(*term.words("arena admin deadline 2030-05-17"))
    return served, tokens


def upload_in_a_browser(term, page, token):
    page.goto(f"{term.url}/enter")
    page.get_by_role("link", name="Sign in with your token").click()
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Domineering").click()
    page.get_by_label("Bot's name").first.fill("kite")
    page.get_by_role("button", name="Upload").click()


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_a_whole_term(term, browser):
    teacher, (served, tokens) = term.teacher, open_the_course(term)
    room = {"width": 1920, "height": 1080}
    page = browser.new_page(ignore_https_errors=True, viewport=room)

    # Team-mates upload from their own machines. One team hosts, and one has only a browser.
    ada, zoe, hal, lara, grace = (
        term.logged_in(name, tokens[name])
        for name in ("Ada King", "Zoë Brandt", "Hal Okafor", "Lara Quenneville", "grace")
    )
    upload = term.words("arena submit otter")
    for machine, choice in (ada, 0), (zoe, -1):
        machine.write("bot.py", BOT.format(choice))
        week_hash = machine.json(*upload)["file_hash"]
    hal.run("submit", "heron", "--game", GAME)
    hal.start("run", hal.write("heron.py", BOT.format("len(turn.legal) // 3")))
    upload_in_a_browser(term, page, tokens["Kit Lindqvist"])
    eventually(lambda: {"otter", "heron", "kite"} <= term.board().keys())
    eventually(lambda: term.board()["otter"]["version"] == 2)
    assert "Zoë Brandt" in ada.run("bots").stdout
    assert list(term.board(division="section=B")) == ["heron"]

    # A lost token is replaced, and a team-mate's works on.
    term.ours["ada@example.org"] = "king@example.org"
    new_token = grace.json(*term.words("arena admin reset-token"))["token"]
    assert "token" in ada.run("bots", code=2).stderr
    ada.run(*term.words("arena login --server"), input=new_token)
    zoe.run("bots")
    assert "admin token" in grace.refused("admin", "close-season", "--game", GAME)

    # The week's marks are for what was there at its snapshot.
    earlier = term.snapshots()
    [week, *_] = eventually(lambda: [name for name in term.snapshots() if name not in earlier])
    last_hash = ada.json(*upload)["file_hash"]
    link = re.search(r'href="/([^"]+\.py)"', term.get(f"rules/{GAME}").text)[1]
    grace.write(f"{GAME}.py", term.get(link).text)
    term.ours["Week 2030-03-01"] = week
    grace.run(*term.words("arena mark --server"), *FEW_DEALS)
    marks = {row["student"]: row for row in sheet(grace.folder / "week-1/marks.csv")}
    otters = [marks[person["Name"]] for person in CLASS[:3]]
    assert {(row["file_hash"], row["score"]) for row in otters} == {(week_hash, otters[0]["score"])}
    assert (len(marks), marks["Hal Okafor"]["score"]) == (120, "")
    assert float(marks["Pupil Number119"]["score"]) == 0 < float(marks["Pupil Number8"]["score"])

    # The deadline binds all but the team that has an extension.
    term.ours |= {"2030-05-17T18:00": "now", "2030-05-20T18:00": from_now(days=3)}
    teacher.run(*term.words("arena admin deadline 2030-05-17"))
    late = ["submit", "lark", *upload[2:]]
    lara.write("bot.py", BOT.format("len(turn.legal) // 2"))
    assert "deadline" in lara.refused(*late)
    term.ours["Ada King"] = "Pupil Number10"
    grace.run(*term.words("arena admin deadline 2030-05-20"))
    lara.run(*late)
    assert "deadline" in zoe.refused(*upload)
    eventually(lambda: "lark" in term.board() and term.board()["otter"]["version"] == 3)

    # The server dies, and its folder with it. The hosted bot comes back by itself.
    taken = term.snapshots()
    teacher.run(*term.words("arena backup"))
    children = served.descendants()
    served.process.kill()
    eventually(lambda: all_ended(children))
    shutil.rmtree(teacher.folder / "term")
    term.serve("arena serve --data backups")
    term.ours["--data term"] = "--data backups/monday"
    restored, field = term.board(), ["otter", "heron", "kite", "lark"]
    eventually(lambda: all(term.board()[b]["matches"] > restored[b]["matches"] for b in field))
    assert "deadline" in zoe.refused(*upload)
    assert set(taken) <= set(names := eventually(term.snapshots))
    assert len(names) == len({name[: len(week)] for name in names})

    teacher.write("final.toml", documented("toml", "The final"))
    teacher.run(*term.words("arena tournament create"))
    page.goto(f"{term.url}/room")
    expect(page.locator(".champion")).to_be_visible(timeout=120_000)
    standings = term.get("api/v1/tournaments/The final").json()["standings"]
    assert sorted(row["bot"] for row in standings) == sorted(field)
    winners = [row["bot"] for row in standings if row["place"] == 1]  # a final may stay level
    expect(page.locator(".champion strong")).to_have_text(", ".join(winners))
    expect(page.locator("#screen")).to_contain_text("lark")

    lines = [f'"{p["Name"]}",{p["ID"]},{"EX" * (p is CLASS[2])}' for p in CLASS]
    teacher.write(
        "grades.csv", "\n".join(["Student,ID,Bot project (7)", "Points Possible,,20", *lines])
    )
    teacher.run(*term.words("arena mark --data"), *FEW_DEALS)
    marks = {row["Student"]: row for row in sheet(teacher.folder / "marks/marks.csv")}
    _, *cells = (row["Bot project (7)"] for row in sheet(teacher.folder / "marks/upload.csv"))
    assert marks["Zoë Brandt"]["file_hash"] == last_hash != week_hash
    assert float(cells[0]) == pytest.approx(20 * float(marks["Ada King"]["score"]), abs=0.02)
    assert cells[1:6] == [cells[0], "EX", "", "", ""]
    assert (len(set(cells[9:12])), {float(cell) for cell in cells[12:]}) == (1, {0})

    acts = teacher.json("admin", "log", "--limit", 200, "--data", "backups/monday")
    assert {act["act"] for act in acts if act["by"] == "grace"} == {"reset-token", "extension"}
    eventually(lambda: any("The final has finished" in text for text in term.chat.heard))
    news = "\n".join(term.chat.heard)
    assert "The deadline of" in news and "The snapshot" in news

    erase = term.words("arena admin erase-roster")
    assert "Lara Quenneville" in teacher.run(*erase, code=2).stdout
    teacher.run(*erase, "--yes")
    assert "token" in zoe.refused("bots")
    private = [*TEAMS[:4], *(p[key] for p in CLASS for key in ("Name", "Email", "ID"))]
    stored = b"".join(f.read_bytes() for f in teacher.folder.glob("backups/monday/arena.db*"))
    assert [text for text in private if text in news] == []
    assert [text for text in (*private, "class Mine") if text.encode() in stored] == []
    teacher.write("matches.jsonl", term.get("api/v1/matches.jsonl").text)
    teacher.run("verify", "matches.jsonl", "--game", Path(__file__).with_name(f"{GAME}.py"))
