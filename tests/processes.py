"""The `arena` command, as a user runs it."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from arena.client.arena_client import ArenaClient
from arena.protocol.network.channels import Address
from arena.storage.store import open_reader
from arena.v1 import accounts_pb2
from benchmarks.served import every_match
from tests.waiting import PATIENCE, eventually

ARENA = (sys.executable, "-P", "-m", "arena.cli")
LONGEST_RUN = 500


class Running:
    """A command that goes on. What it prints, on either stream, is in `output`."""

    def __init__(self, words, folder, log, env):
        self._log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def expect(self, pattern):
        """Wait until it has printed something, and return the match."""

        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, f"it ended without printing {pattern!r}:\n{self.output}"
            return match

        return eventually(found)

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        return self.process.wait(PATIENCE)

    def descendants(self, words=""):
        return descendants(words, self.process.pid)


class Served(Running):
    """`arena serve`, in a process of its own."""

    def await_start(self, data):
        self.data = data
        self.address = self.expect(r"Bots connect to (\S+)\n")[1]
        self.port = Address.parse(self.address).port
        self.site = self.expect(r"The site is at (\S+)/\n")[1]
        self.admin_token = (data / "admin-token").read_text().strip()

    def client(self, token=None):
        return ArenaClient(Address.parse(self.address), token)

    def enter(self, name, pool="handmaiden"):
        """Register an owner of the same name, submit a bot, and return the bot's token."""
        with self.client() as client:
            request = accounts_pb2.RegisterRequest(owner=name)
            owner = client.accounts.Register(request).token
        with self.client(owner) as client:
            request = accounts_pb2.SubmitRequest(pool=pool, bot=name)
            return client.accounts.Submit(request).token

    def matches(self):
        with open_reader(self.data) as db:
            return list(every_match(db))


class Shell:
    def __init__(self, folder, arena=ARENA):
        self.folder, self.arena = folder, arena
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for running in self._started:
            if running.process.poll() is None:
                kill([psutil.Process(running.process.pid), *running.descendants()])
            running.process.wait()

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def run(self, *words, code=0, input="", env=None):
        """Run `arena WORDS` to its end, and check its exit code."""
        done = subprocess.run(
            [*self.arena, *map(str, words)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=LONGEST_RUN,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *words):
        return json.loads(self.run(*words, "--json").stdout)

    def refused(self, *words, **more):
        """Run a command with bad input, and return its message."""
        done = self.run(*words, code=2, **more)
        assert "Traceback" not in done.stderr
        return done.stderr

    def start(self, *words, env=None, kind=Running):
        log = self.folder / f"command-{len(self._started)}.log"
        running = kind([*self.arena, *map(str, words)], self.folder, log, os.environ | (env or {}))
        self._started.append(running)
        return running

    def serve(self, *flags, toml=None, data="data", port=0):
        """Start an arena on free ports, and wait until it listens."""
        if toml is not None:
            self.write(f"{data}/arena.toml", toml)
        served = self.start(
            "serve", "--data", data, "--port", port, "--http-port", 0, *flags, kind=Served
        )
        served.await_start(self.folder / data)
        return served


@contextmanager
def held_port():
    """A loopback port that a server may take, and that no other test is given meanwhile."""
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def descendants(words, pid=None):
    """Those with `words` in their command. Any process may end, or be a zombie, as it is read."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if not words or words in " ".join(process.cmdline()):
                found.append(process)
    return found


def kill(processes):
    """The end of one may take the next with it."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def all_ended(processes):
    """Whether these psutil processes are over. One that nobody has reaped counts as over."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def python(folder, *words, env=None):
    done = subprocess.run(
        [sys.executable, "-m", *words],
        cwd=folder,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | (env or {}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
