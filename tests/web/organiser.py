"""What the tests of owners' and organisers' pages share."""

import re
from html import unescape

from arena.storage import tournaments
from tests.waiting import soon

TOKEN = re.compile(r"--token (?!TOKEN)(\S+?)</code>|<pre><code>(\S+)</code>")


def post(contest, path, token=None, files=None, **fields):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    reply = contest.http.post(path, data=fields, files=files, headers=headers)
    contest.http.cookies.clear()
    return reply


def token_in(reply):
    """The token that a page shows, which no cache may keep."""
    assert reply.status_code == 200, refusal_in(reply)
    assert reply.headers["cache-control"] == "no-store"
    return "".join(TOKEN.search(reply.text).groups(""))


def refusal_in(reply):
    found = re.search(r'role="alert"[^>]*>(.*?)</p>', reply.text)
    return found and unescape(found[1])


class Organiser:
    """Uses the site's forms with the admin token."""

    def __init__(self, contest):
        self._contest = contest

    def get(self, path, **query):
        return self._contest.get(path, self._contest.admin_token, **query)

    def post(self, path, **fields):
        return post(self._contest, path, self._contest.admin_token, **fields)

    def act(self, name, /, **fields):
        reply = self.post(f"/organise/acts/{name}", **fields)
        assert reply.status_code == 303, refusal_in(reply)

    def create(self, name, *entrants, **more):
        """Make a quick tournament, and return the path of its public page."""
        usual = {"pool": "handmaiden", "format": "round-robin", "seats": 2, "deals": 2}
        fields = usual | {"move_time": 30, "entrants": "\r\n".join(entrants)} | more
        reply = self.post("/organise/new", name=name, do="create", **fields)
        assert reply.status_code == 303, refusal_in(reply)
        return reply.headers["location"].removeprefix("/organise")

    def wait_for(self, name, state="finished"):
        def reached():
            return tournaments.find(self._contest.arena.store.reader, name, True).state == state

        self._contest.do(soon(reached))
        self._contest.rest()


def without_echo(reply):
    """A refusal may repeat the name or the id that was asked for, which tells nothing."""
    echo = r"""(named|match) (&#34;|\\").*?\2"""
    return re.sub(echo, "", reply.text) if reply.status_code == 404 else reply.text
