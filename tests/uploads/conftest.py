"""An arena that takes uploads. The tests do a runner's part themselves."""

import pytest

from arena.client.arena_client import ArenaClient
from arena.client.uploads import send
from arena.storage.accounts import registry, staff, uploads
from arena.v1.accounts_pb2 import SubmitRequest
from tests.waiting import soon
from tests.web.conftest import open_contest, serve  # noqa: F401

CODE = b"""from arena.sdk import Bot
class Mine(Bot):  # private-words
    def move(self, turn):
        return turn.legal[0]
"""


class Course:
    def __init__(self, contest, runner="lab"):
        self.contest, self.store = contest, contest.arena.store
        self.address = contest.arena.address
        self.as_admin = "--server", self.address, "--token", contest.admin_token
        self.runner = self.write(staff.add, runner, staff.StaffRole.RUNNER)

    def write(self, *change):
        return self.contest.do(self.store.write(*change))

    def read(self, *query):
        return self.contest.do(self.store.read(*query))

    def client(self, token):
        return ArenaClient(self.address, token)

    def flags(self, token):
        return "--server", self.address, "--token", token

    def upload(self, token, bot="mine", data=CODE, name="bot.py", pool="handmaiden"):
        """Returns the new version."""
        with self.client(token) as client:
            reply = send(client, SubmitRequest(pool=pool, bot=bot), name, data)
        assert not reply.token
        return self.version(bot, reply.version)

    def version(self, bot, number):
        return self.read(registry.versions_where, "b.name = ? and number = ?", bot, number)[0]

    def passes(self, version):
        self.write(registry.pass_trial, self.contest.arena.rater, version.id)
        return version

    def fails(self, version):
        build = uploads.Build("", "cc: <b>no</b>\x1b[2J", "Its build failed.")
        self.write(uploads.keep_build, version.id, build)

    def online(self, version):
        """Play it as a runner would, and return its player once it has passed its trial."""

        async def dial():
            token = await self.store.write(registry.replace_version_token, version.id)
            self.contest.arena.lobby.refresh(lambda other: other.id == version.id)
            self.contest.rig.dial(token)
            player = self.contest.arena.lobby.player(version.id)
            await soon(lambda: player.version.passed_trial and player.transport)
            return player

        return self.contest.do(dial())


@pytest.fixture
def open_course(open_contest):  # noqa: F811
    return lambda toml="": Course(open_contest(toml))


@pytest.fixture
def course(open_course):
    return open_course()


@pytest.fixture
def ada(course):
    return course.contest.owner("ada")
