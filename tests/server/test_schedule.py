"""The schedule and the news, on a clock that the test sets, and with a chat service on loopback."""

import asyncio
import json
import shutil
import sys
from datetime import datetime
from itertools import islice

import pytest

from arena.queries.news import as_text
from arena.server.serving import running
from arena.server.uploads.link import RunnerLink
from arena.settings.config import Config
from arena.settings.schedule import Recurring
from arena.storage import audit_log, schedule, tournaments
from arena.storage.accounts import deadlines, owners
from arena.storage.backups import back_up
from arena.storage.ratings import snapshots
from arena.storage.store import DiskError
from engine import InputError
from tests.chat import chat_server, mail_server
from tests.processes import descendants
from tests.rig import Rig
from tests.seasoned import POOL, enter, store_duels
from tests.waiting import soon

FRIDAYS = '[[schedule]]\ncron = "0 18 * * fri"\nzone = "Europe/London"\n'
WEEKLY = f'{FRIDAYS}snapshot = "Week"\npool = "handmaiden"\n'
CUPS = f'{FRIDAYS}tournament = "cup.toml"\n'
CUP = 'name = "Cup"\ngame = "handmaiden"\nformat = "round-robin"\nseats = 2\ndeals = 2\n'
OPEN_CUP = CUP + "sign_up = true\n"


def at(text):
    return datetime.fromisoformat(text).timestamp()


class Term:
    """One data folder, which is served again and again. It starts on a Monday."""

    def __init__(self, folder):
        self.folder, self.now, self.rig = folder, at("2030-01-07T09:00Z"), None
        folder.mkdir()

    async def serve(self, toml, hosted_only=False):
        await self.stop()
        (self.folder / "arena.toml").write_text(f"server.port = 0\n{toml}", "utf-8")
        rig, config = Rig(), Config.of_folder(self.folder)
        await rig.open(running(self.folder, config, hosted_only, lambda: self.now))
        self.rig, self.arena, self.db = rig, rig.arena, rig.arena.store.reader
        self.arena.ladder.paused = True

    async def stop(self):
        if self.rig:
            await self.rig.close()
        self.rig = None

    async def move_to(self, time):
        self.now = at(time)
        await self.arena.schedule.run_due()

    async def tell(self):
        await asyncio.gather(*await self.arena.news.send_untold())

    def made(self):
        return [s.name for s in snapshots.of_pool(self.db, POOL)] + tournaments.names(self.db)

    def log(self):
        acts = audit_log.newest_first(self.db, 100)
        return [(act.act, act.reason) for act in acts if act.act.startswith("schedule")]


@pytest.fixture
async def term(tmp_path, monkeypatch):
    for module in ("schedule", "news"):  # the test takes each turn itself
        monkeypatch.setattr(f"arena.server.ops.{module}._TICK", 1e6)
    term = Term(tmp_path / "data")
    (term.folder / "cup.toml").write_text(OPEN_CUP)
    yield term
    await term.stop()


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 1 * * *", "03-30T12:00", ["03-31T01:00", "04-01T00:30"]),  # 01:30 is left out
        ("0,30 1 * * *", "03-30T12:00", ["03-31T01:00", "04-01T00:00"]),
        ("30 1 * * *", "10-26T12:00", ["10-27T00:30", "10-28T01:30"]),  # 01:30 comes twice
        ("30 1 * * *", "10-27T01:10", ["10-28T01:30"]),
        ("30 * * * *", "10-27T00:00", ["10-27T00:30", "10-27T01:30", "10-27T02:30"]),
    ],
)
def test_a_change_of_the_clocks_neither_loses_a_run_nor_repeats_one(cron, start, expected):
    entry = Recurring(cron=cron, zone="europe/london", tournament="cup.toml")
    found = islice(entry.times_after(at(f"2030-{start}Z")), len(expected))
    assert list(found) == [at(f"2030-{time}Z") for time in expected]


async def test_each_runs_once_across_restarts_and_a_clock_that_is_set_back(term):
    await term.serve(WEEKLY + CUPS)
    await term.move_to("2030-01-11T17:59:59Z")
    assert term.made() == []
    for time in ("11T18:00:01", "11T18:00:02", "04T17:00", "11T18:00:01"):
        await term.move_to(f"2030-01-{time}Z")
        await term.serve(WEEKLY + CUPS)
        assert term.made() == ["Week 2030-01-11", "Cup 2030-01-11"]
    assert term.log() == [("schedule", "")] * 2
    assert {run.at for run in schedule.coming(term.db)} == {at("2030-01-18T18:00Z")}


async def test_the_last_missed_run_is_made_late_and_the_others_are_said_to_be_skipped(term):
    await term.serve(WEEKLY + CUPS)
    term.now = at("2030-01-26T09:00Z")
    await term.serve("", hosted_only=True)  # as a command on the stopped folder does
    await term.serve(WEEKLY + CUPS)
    assert term.made() == ["Week 2030-01-25", "Cup 2030-01-25 (late)"]
    assert snapshots.of_pool(term.db, POOL)[0].due_at == at("2030-01-25T18:00Z")
    said = (
        "It is late: it was due at 2030-01-25 18:00:00 UTC."
        " Skipped: 2 earlier runs, from 2030-01-11 18:00:00 UTC on."
    )
    assert term.log() == [("schedule", said)] * 2


async def test_an_entry_that_is_edited_or_put_back_does_not_run_for_the_past(term):
    await term.serve(WEEKLY)
    term.now = at("2030-01-26T09:00Z")
    await term.serve(WEEKLY.replace("18", "17"))
    await term.serve(WEEKLY)
    assert term.made() == []
    [(_, said)] = term.log()
    assert said.endswith("its runs from 2030-01-11 18:00:00 UTC on are skipped.")
    await term.arena.store.write(snapshots.take, POOL, "week 2030-02-01", term.now)
    await term.move_to("2030-02-01T18:00Z")
    assert term.made() == ["week 2030-02-01", "Week 2030-02-01-2"]


@pytest.mark.parametrize("toml", [WEEKLY, CUPS])
@pytest.mark.parametrize("failing", ["schedule", "its effect"])
async def test_a_run_is_stored_with_its_effect_or_not_at_all(term, monkeypatch, toml, failing):
    record = audit_log.record

    def fail(db, act, *more):
        if (act == "schedule") == (failing == "schedule"):
            raise DiskError
        record(db, act, *more)

    await term.serve(toml)
    with monkeypatch.context() as patch, pytest.raises(DiskError):
        patch.setattr(audit_log, "record", fail)
        await term.move_to("2030-01-11T18:00Z")
    assert term.made() == []
    await term.serve(toml)
    assert len(term.made()) == len(term.log()) == 1


@pytest.mark.parametrize(
    ("toml", "cup", "words"),
    [
        (WEEKLY.replace("18", "25"), "", "bad hour"),
        (WEEKLY.replace("0 18", "0 0 18"), "", "wrong number of fields"),
        (WEEKLY.replace("* * fri", "31 2 *"), "", "bad day-of-month"),
        (WEEKLY.replace("London", "Lodnon"), "", "not a time zone"),
        (WEEKLY.replace("handmaiden", "chess"), "", 'schedule #1: game or pool "chess"'),
        (WEEKLY * 2, "", "given twice"),
        (FRIDAYS, "", "give either"),
        (CUPS.replace("cup", "lost"), "", "lost.toml"),
        (CUPS, CUP, "too few entrants"),
        (CUPS, OPEN_CUP + "starts_at = 2031-01-01T09:00:00Z", "remove starts_at"),
        (CUPS, OPEN_CUP + 'entrants = [{bot = "a", run = "low"}]', "starts no bots"),
        ('news.urls = "nowhere://hush"', "", "news.urls #1"),
    ],
)
async def test_bad_settings_are_refused_at_the_start(term, caplog, toml, cup, words):
    (term.folder / "cup.toml").write_text(cup)
    with pytest.raises(InputError, match=words) as refused:
        await term.serve(toml)
    assert "hush" not in str(refused.value) + caplog.text


async def test_a_file_that_breaks_is_reported_and_the_rest_goes_on(term):
    await term.serve(CUPS + WEEKLY)
    (term.folder / "cup.toml").write_text("name = ")
    await term.move_to("2030-01-11T18:00Z")
    assert term.log()[1][0] == "schedule failed"
    assert "not valid TOML" in term.log()[1][1]
    (term.folder / "cup.toml").write_text(OPEN_CUP)
    await term.move_to("2030-01-18T18:00Z")
    assert term.made() == ["Week 2030-01-11", "Week 2030-01-18", "Cup 2030-01-18"]


async def test_a_backup_goes_on_with_the_schedule(term, tmp_path):
    await term.serve(CUPS)
    back_up(term.folder, tmp_path / "copy")
    term.folder, term.now = tmp_path / "copy", at("2030-01-11T18:00Z")
    await term.serve(CUPS)
    assert term.made() == ["Cup 2030-01-11"]


@pytest.mark.parametrize("origin_is", ["there", "gone"])
async def test_a_restore_says_once_whose_tokens_and_details_it_brings_back(
    term, tmp_path, caplog, origin_is
):
    await term.serve("")
    organiser = await term.rig.organiser()
    for name in ("ann", "bob", "cy", "di"):
        await term.rig.register(name)
    await organiser.AddStaff(name="grace", role="assistant")
    back_up(term.folder, tmp_path / "copy")
    await organiser.EraseOwner(owner="ann")
    await organiser.ResetToken(owner="bob")
    await organiser.SetBan(owner="cy", banned=True)
    await organiser.RevokeStaff(name="grace")
    await term.stop()
    if origin_is == "gone":
        shutil.rmtree(term.folder)
    term.folder = tmp_path / "copy"
    for _ in range(2):
        await term.serve("")
    [said] = [act.reason for act in audit_log.newest_first(term.db, 9) if act.act == "restore"]
    assert "revoked" in said and caplog.text.count(said) == 1
    assert ('"ann", "bob", "cy" and "grace"' in said) == (origin_is == "there")


@pytest.fixture
def chat():
    with chat_server() as server:
        yield server


@pytest.mark.long
async def test_news_is_sent_once_and_holds_nothing_private(term, chat):
    toml = chat.toml("up") + CUPS + CUPS.replace("cup", "secret") + WEEKLY
    names = ["@everyone", "<!channel>"]
    entrants = f"entrants = {json.dumps(names)}\n"
    (term.folder / "cup.toml").write_text(CUP + entrants)
    (term.folder / "secret.toml").write_text(f"{CUP}{entrants}private = true".replace("Cup", "Sec"))
    await term.serve(toml)
    assert [run.what for run in schedule.coming(term.db)] == [
        "Cup, a tournament",
        "Week, a snapshot of handmaiden",
    ]
    for number, name in enumerate(names):
        await term.rig.bot(name, owner=await term.rig.register(f"person-{number}"))
    write = term.arena.store.write
    await write(deadlines.put, POOL, None, at("2030-01-12T12:00Z"))
    await write(deadlines.put, POOL, owners.find_owner(term.db, "person-0"), term.now + 1e6)
    await term.tell()
    assert chat.heard == []

    await term.move_to("2030-01-11T18:00Z")
    await soon(lambda: not tournaments.unfinished(term.db))
    await write(lambda db: db.execute("update tournaments set ended_at = ?", [term.now]))
    link = RunnerLink("ada-laptop", 1, term.arena.open_matches.now())
    attending = asyncio.create_task(term.arena.fleet.attend(link))
    await soon(lambda: term.arena.fleet.links)
    attending.cancel()
    await asyncio.wait([attending])
    await term.tell()
    await term.serve(toml)
    await term.tell()
    result, *others = chat.heard
    assert result.startswith("Cup 2030-01-11 has finished.\nPlace 1: ")
    assert "(at)everyone" in result and "＜！channel＞" in result and "person" not in result
    assert others == [
        "The snapshot Week 2030-01-11 of handmaiden has been taken.",
        "The deadline of handmaiden is at 2030-01-12 12:00:00 UTC.",
        "The arena has lost a runner. No upload plays until one is back.",
    ]


@pytest.mark.long
async def test_a_dead_service_holds_nothing_up_and_its_url_is_not_logged(term, chat, caplog, capfd):
    private = (
        'access.sign_in_required = true\npools.handmaiden = {game = "handmaiden", seats = 2}\n'
    )
    await term.serve(chat.toml("hangs", "broken", "up") + private + WEEKLY)
    await term.arena.store.write(enter, term.arena.rater, "ann", "bo")
    await term.arena.store.write(store_duels, term.arena.rater, ["ann", "bo"], 2)
    await term.move_to("2030-01-11T18:00Z")
    hanging, *others = await term.arena.news.send_untold()
    await asyncio.gather(*others)
    await soon(lambda: chat.hung)
    assert chat.heard == ["The snapshot Week 2030-01-11 of handmaiden has been taken."]
    assert not hanging.done()
    senders = descendants("arena.server.ops.news")
    shown = term.arena.config.model_dump_json() + repr(term.arena.config)
    await term.stop()
    assert [sender.is_running() for sender in senders] == [False]
    assert [f"#{number} did not take" in caplog.text for number in (1, 2, 3)] == [True, True, False]
    assert "hush" not in caplog.text + shown + "".join(capfd.readouterr())


async def test_news_that_a_service_refuses_is_in_the_organisers_log(term, chat):
    await term.serve(chat.toml("broken") + WEEKLY)
    await term.move_to("2030-01-11T18:00Z")
    await term.tell()
    [act] = audit_log.newest_first(term.db, 1)
    assert (act.by, act.act, act.subject) == ("arena", "news failed", "news.urls #1")
    assert "Week 2030-01-11" in act.reason


@pytest.mark.long
async def test_names_stay_text_in_mail_and_in_a_chats_markdown(term, chat):
    names = ["@channel <b>x</b>", "[a](http://b.c) :tada: ~town"]
    with mail_server() as mail:
        urls = [mail.url, f"mmost://127.0.0.1:{chat.server_port}/hush"]
        settings = f'name = "@all\\nBcc: <i>"\nnews.urls = {json.dumps(urls)}\n'
        await term.serve(
            settings + 'pools.handmaiden = {game = "handmaiden", seats = 2}\n' + WEEKLY
        )
        await term.arena.store.write(enter, term.arena.rater, *names)
        await term.arena.store.write(store_duels, term.arena.rater, names, 2)
        await term.move_to("2030-01-11T18:00Z")
        await term.tell()
    [letter], [post] = mail.letters, chat.heard
    assert (letter["To"], letter["Bcc"]) == ("class@example.org", None)
    for text in post, letter["Subject"] + letter.get_body(["plain"]).get_content():
        assert all(as_text(name) in text for name in names) and "(at)all" in text
        assert not set(text) & set("@<>[]~/")


async def test_news_without_apprise_is_refused_at_the_start(term, chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(InputError, match="pip install"):
        await term.serve(chat.toml("up"))


def test_a_name_can_neither_mention_nor_link_nor_format():
    hostile = "@here ＠all <@123> <!channel> **a** _b_ ~c~ `d` [e](f) <b> &lt; #g :h: https://i.org"
    assert not set(as_text(hostile)) & set("@＠<>!*_~`[]&#:/.")
    assert as_text("Zoë's my_bot-2 (new)") == "Zoë's my_bot-2 (new)"
