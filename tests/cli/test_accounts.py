"""Owners' and organisers' commands, against `arena serve` in a process of its own."""

import csv
import io
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from arena.client import logins
from arena.client.logins import Holder
from arena.client.target import Target
from arena.protocol.network.channels import Address
from arena.storage.store import Store
from engine import InputError
from tests.processes import Shell
from tests.waiting import PATIENCE

TOML = '[pools.handmaiden]\ngame = "handmaiden"\ndeals = 2'
HERE = Address.parse("arena.example.org:50051")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Shell(tmp_path_factory.mktemp("arena")) as shell:
        yield shell.serve("--no-house-bots", toml=TOML)


def is_private(path):
    return os.name != "posix" or stat.S_IMODE(path.stat().st_mode) == 0o600


def tokens_in(name):
    rows = csv.DictReader(io.StringIO(Path(name).read_text("utf-8-sig")))
    return {row["name"]: row["token"] for row in rows}


def test_register_submit_and_run_need_no_pasting_and_the_owner_can_see_how_it_goes(
    served, arena, ask, shell
):
    arena("register", "ada", "--server", served.address)
    assert "arena run bot.py --name first\n" in arena("submit", "first", "--game", "handmaiden").out
    assert is_private(logins.logins_file())
    shell.start("run", "low").expect("Connected as first[\\s\\S]*Trial passed")

    played = ask("challenge", "first")
    assert [entrant["bot"] for entrant in played["entrants"]] == ["first"] + ["stand-in"] * 3
    assert ask("describe", "first", "Plays low")["description"] == "Plays low"
    assert ask("pause", "first")["state"] == "paused"
    assert "first: To put it back on the ladder, resume it." in arena("bots").out
    assert ask("resume", "first")["state"] == "active"
    [bot] = ask("bots")
    assert bot["round_trip_ms"] > 0
    assert 0 <= bot["mean_move_ms"] <= bot["slowest_move_ms"]
    assert ask("incidents", "first") == []
    assert ask("retire", "first")["state"] == "retired"


def test_rotating_keeps_the_saved_tokens_good(served, arena, ask):
    old = ask("register", "rota", "--server", served.address)["token"]
    arena("submit", "spinner", "--game", "Handmaiden")
    arena("rotate")
    new = ask("rotate", "spinner")["token"]
    assert logins.saved_bot(Address.parse(served.address), None, None, "x.py").token == new
    assert "does not know that token" in arena("bots", "--token", old, code=2).err


def test_flags_win_over_the_environment_and_that_over_the_login(served, arena, ask, monkeypatch):
    tokens = {}
    for name in ("flag", "env", "saved"):
        tokens[name] = ask("register", name, "--server", served.address)["token"]
        arena("submit", name, "--game", "handmaiden")
    assert ask("bots")[0]["name"] == "saved"
    arena("login", "FLAG")
    assert ask("bots")[0]["name"] == "flag"
    monkeypatch.setenv("ARENA_TOKEN", tokens["env"])
    assert ask("bots")[0]["name"] == "env"
    assert ask("bots", "--token", tokens["saved"])[0]["name"] == "saved"
    monkeypatch.setenv("ARENA_SERVER", "b.example.org:1")
    assert Target(server=None).address().host == "b.example.org"
    assert Target(server="c.example.org:1").address().host == "c.example.org"


def test_login_checks_the_token_and_logout_forgets_it(served, arena, ask, monkeypatch):
    at = ("--server", served.address)
    assert "a bot's token" in arena("login", *at, "--token", served.enter("b0t"), code=2).err
    assert "does not know" in arena("login", *at, "--token", "owner_0", code=2).err
    assert not logins.logins_file().exists()

    monkeypatch.setattr(sys, "stdin", io.StringIO(f" {served.admin_token}\r\n"))
    assert ask("login", *at)["role"] == "admin"
    assert "b0t" in arena("admin", "owners").out
    assert "Forgot 1 token" in arena("logout").out
    assert served.admin_token not in logins.logins_file().read_text()
    assert "no token was given" in arena("admin", "owners", *at, code=2).err


def test_a_saved_token_is_not_sent_to_another_arena(served, arena):
    logins.save(HERE, Holder.ADMIN, served.admin_token)
    assert "no token was given" in arena("admin", "log", "--server", served.address, code=2).err
    assert logins.saved_for(Target(server="ARENA.example.org:50051").address(), Holder.ADMIN)
    for other in ("arena.example.org:50052", "example.org:50051", "grpc://arena.example.org:50051"):
        assert not logins.saved_for(Target(server=other).address(), Holder.ADMIN)


def test_a_login_without_tls_does_not_turn_tls_off_for_an_address_as_typed():
    logins.save(Address.parse("grpc://arena.example.org:50051"), Holder.OWNER, "owner_1")
    assert Target(server="arena.example.org:50051").address().tls
    assert not Target(server=None).address().tls


def test_run_plays_as_the_bot_named_like_its_file_or_folder_or_else_asks():
    for name, pool in (("a", "one"), ("a", "two"), ("b", "one")):
        logins.save(HERE, Holder.BOT, name + pool, name, pool)
    for name, pool, source, token in (
        (None, None, "bots/B.py", "bone"),
        (None, "one", "a.py", "aone"),
        (None, "one", "a/bot.py", "aone"),
        (None, "two", "bot.py", "atwo"),
        ("b", None, "a.py", "bone"),
    ):
        assert logins.saved_bot(HERE, name, pool, source).token == token
    for name, source in ((None, "bot.py"), (None, "a.py"), ("a", "b.py")):
        with pytest.raises(InputError, match=r'say which bot .*--name "a" --pool two'):
            logins.saved_bot(HERE, name, None, source)
    with pytest.raises(InputError, match='no token is saved for "c"'):
        logins.saved_bot(HERE, "c", None, "a.py")


def test_tokens_saved_side_by_side_are_all_kept():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: logins.save(HERE, Holder.BOT, "t", f"b{n}"), range(8)))
    assert len(logins.saved_for(HERE, Holder.BOT)) == 8


def test_a_damaged_file_of_logins_is_left_alone_and_costs_no_new_token(served, arena):
    logins.save(HERE, Holder.OWNER, "owner_1")
    logins.logins_file().write_text("[{")
    printed = arena("register", "lucky", "--server", served.address)
    assert "--token owner_" in printed.out
    assert "is damaged" in printed.err
    assert "is damaged" in arena("bots", code=2).err
    assert logins.logins_file().read_text() == "[{"


def test_a_roster_gives_a_sheet_of_tokens_and_a_second_import_loses_none(served, arena, ask):
    at = ("--data", served.data)
    Path("class.csv").write_text("Name\n" + "".join(f"Pupil {n}\n" for n in range(205)))
    assert "205 owners" in arena("admin", "roster", "class.csv", *at).out
    first = tokens_in("class-tokens.csv")
    assert is_private(Path("class-tokens.csv"))
    assert ask("admin", "roster", "class.csv", *at)["sheet"] is None

    Path("class.csv").write_text("Name\nLate Comer\nPupil 7\n")
    for out, complaint in (("class-tokens.csv", "there already"), ("class.csv/x", "cannot be")):
        assert complaint in arena("admin", "roster", "class.csv", "--out", out, *at, code=2).err
    arena("admin", "roster", "class.csv", *at)
    assert tokens_in("class-tokens.csv") == first
    assert list(tokens_in("class-tokens-2.csv")) == ["Late Comer"]
    names = {owner["owner"]: owner["name"] for owner in ask("admin", "owners", *at)}
    assert {*first, "Late Comer"} <= set(names.values())
    me = ask("login", "--server", served.address, "--token", first["Pupil 7"])
    assert names[me["owner"]] == "Pupil 7"


def test_an_organisers_acts_take_effect_and_are_logged(served, arena, ask):
    at = ("--data", served.data)
    arena("register", "eve", "--server", served.address)
    arena("admin", "ban", "eve", "--reason", "spam \x1b[2J", *at)
    assert "banned" in arena("bots", code=2).err
    arena("admin", "unban", "eve", *at)
    new = ask("admin", "reset-token", "eve", *at)["token"]
    assert "`arena login` again" in arena("bots", code=2).err
    assert "needs the admin token" in arena("admin", "pause", "--token", new, code=2).err
    arena("admin", "pause", *at)
    arena("admin", "resume", "--server", served.address, "--token", served.admin_token)

    acts = [act["act"] for act in ask("admin", "log", "--limit", 5, *at)]
    assert acts == ["resume", "pause", "reset-token", "unban", "ban"]
    assert "spam \\x1b[2J" in arena("admin", "log", *at).out


def test_the_organiser_sets_the_notice_that_the_site_shows_and_takes_it_down(served, arena):
    def shown():
        url = f"{served.site}/api/v1/arena"
        return httpx.get(url, timeout=PATIENCE, trust_env=False).json()

    usual, command = shown(), ("admin", "notice", "--data", served.data)
    arena(*command, "Final on Friday", "--title", "Cup", "--closes-at", "2030-05-17T18:00+02:00")
    now = shown()
    assert (now["title"], now["notice"]) == ("Cup", "Final on Friday")
    assert now["closes_at"].startswith("2030-05-17T16:00")
    assert "the limit is 500" in arena(*command, "x" * 501, code=2).err
    assert "in the years" in arena(*command, "", "--closes-at", "0001-01-01T00:00", code=2).err
    arena(*command, "")
    assert shown() == usual


def test_the_admin_token_is_not_sent_to_an_address_that_a_crash_left_behind(served, arena):
    Path("address").write_text(served.address)
    Path("admin-token").write_text(served.admin_token)
    Path("class.csv").write_text("name\nAnn Lee")
    asked = "admin", "roster", "class.csv", "--data", "."
    assert "no arena data" in arena("admin", "pause", "--data", ".", code=2).err
    Store(Path()).close()
    arena(*asked)
    assert "Ann Lee" in arena("admin", "owners", "--data", ".").out
    assert "Ann Lee" not in arena("admin", "owners", "--data", served.data).out


def test_init_writes_settings_once_and_never_over_them(arena):
    assert "arena serve --data arena-data" in arena("init").out
    Path("arena-data/arena.toml").write_text("# mine")
    assert "there already" in arena("init", code=2).err
    assert Path("arena-data/arena.toml").read_text() == "# mine"


def test_run_on_a_second_machine_says_how_to_get_the_bots_token(served, arena, ask):
    at = "--server", served.address
    owner = ask("register", "traveller", *at)["token"]
    arena("submit", "far", "--game", "handmaiden")
    arena("logout")
    assert "`arena login`, and then `arena rotate" in arena("run", "low", *at, code=2).err
    arena("login", *at, "--token", owner)
    said = arena("run", "low", "--name", "far", code=2).err
    assert '"far" is entered' in said
    assert "`arena rotate far`" in said
    assert "submit" not in said
    assert "`arena submit" in arena("run", "low", "--name", "near", code=2).err
