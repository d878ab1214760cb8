"""What an arena meets on machines unlike the tests' own, and what the docs tell their users."""

import json
import re
import shlex
import socket
import sqlite3
from types import SimpleNamespace

import httpx
import psutil
import pytest

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.servers import name_for_others
from arena.storage.store import Store, open_reader
from engine import InputError
from engine.text import shell_word
from tests.processes import Served
from tests.programs import JAVASCRIPT, ROOT


def test_an_old_sqlite_is_named_with_the_version_that_is_needed(tmp_path, monkeypatch):
    Store(tmp_path).close()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    for opening in (Store, open_reader):
        with pytest.raises(InputError, match=r"has SQLite 3\.34\.1, .* needs 3\.37 or newer"):
            opening(tmp_path)


async def test_a_commit_asks_a_macs_drive_to_empty_its_cache(tmp_path):
    store = Store(tmp_path)
    assert await store.write(lambda db: db.execute("pragma fullfsync").fetchone()) == (1,)
    store.close()


def test_a_host_name_that_does_not_resolve_is_shown_as_an_address(monkeypatch):
    def resolve(name, port):
        if name != "known":
            raise socket.gaierror

    cards = {"lo": "127.0.0.1", "off": "10.0.0.9", "idle": "169.254.1.1", "wifi": "192.168.1.7"}
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(
        psutil,
        "net_if_stats",
        lambda: {name: SimpleNamespace(isup=name != "off") for name in cards},
    )
    monkeypatch.setattr(
        psutil,
        "net_if_addrs",
        lambda: {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in cards.items()},
    )
    monkeypatch.setattr(socket, "gethostname", lambda: "known")
    assert (name_for_others("::"), name_for_others("10.1.1.1")) == ("known", "10.1.1.1")
    monkeypatch.setattr(socket, "gethostname", lambda: "Adas-MacBook")
    assert name_for_others("0.0.0.0") == "192.168.1.7"
    del cards["wifi"]
    assert name_for_others("0.0.0.0") == "localhost"


def test_a_printed_command_is_quoted_for_powershell_on_windows(monkeypatch):
    words = ["C:\\arena\\demo-data", "Zoë's bot", "Ann’s $HOME", "a,b"]
    assert [shlex.split(shell_word(word)) for word in words] == [[word] for word in words]
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        quoted = list(map(shell_word, words))
    assert quoted == ["C:\\arena\\demo-data", "'Zoë''s bot'", "'Ann’’s $HOME'", "'a,b'"]


def test_the_documented_docker_command_serves_from_an_empty_volume(shell):
    page = (ROOT / "docs/operations.md").read_text("utf-8").replace("\\\n", "")
    line = shlex.split(re.search("^docker run .*", page, re.MULTILINE)[0])
    image = (ROOT / "deploy/Dockerfile").read_text("utf-8")
    usual = json.loads(re.search("^CMD (.*)", image, re.MULTILINE)[1])
    words = [
        word.replace("/data", "data") for word in line[line.index("card-arena") + 1 :] or usual
    ]
    served = shell.start(*words, "--port", 0, "--http-port", 0, "--no-house-bots", kind=Served)
    served.await_start(shell.folder / "data")
    site = f"http://127.0.0.1:{served.site.rpartition(':')[2]}"
    assert httpx.get(site, follow_redirects=True, timeout=90).status_code == 200
    published = [line[at + 1] for at, word in enumerate(line) if word == "-p"]
    assert all(port.startswith("127.0.0.1:") for port in published), "it has no TLS"


def test_the_protocol_page_and_the_javascript_bot_retry_just_what_the_sdk_retries():
    final = {refusal.code.name for r in Reason if not (refusal := Refusal(r, "")).retryable}
    row = re.search(r"^\|(.*)\| Stop,", (ROOT / "docs/protocol.md").read_text("utf-8"), re.M)[1]
    script = re.search(r"FINAL = \[(.*?)\]", (JAVASCRIPT / "dial.js").read_text("utf-8"), re.S)[1]
    assert set(re.findall(r"\w+", row)) == set(re.findall(r"\w+", script)) == final
