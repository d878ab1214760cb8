"""A note on a move reaches its owner, and nobody else."""

import json
import sys

from arena import lab
from arena.records.match_json import ClaimedMatch, to_json
from arena.records.verify import mismatches
from arena.referee.notes import NOTES_A_MATCH, MatchNotes
from arena.sdk import Bot
from arena.storage.matches import move_notes
from arena.v1 import rankings_pb2
from tests.rig import Calls
from tests.waiting import soon

RANKINGS = rankings_pb2.DESCRIPTOR.services_by_name["RankingService"]


class Chatty(Bot):
    async def move(self, turn):
        turn.note = f"{turn.players[turn.seat]} picks {turn.legal[0]} \ud800" + "é" * 300
        return turn.legal[0]


async def enter(rig, name):
    owner = await rig.register(name)
    token = await rig.submit(owner, name)
    rig.dial(token, Chatty)
    await soon(lambda: rig.player(token).transport)
    return rig.player(token), owner, token


async def notes(rig, match, token):
    return json.loads((await Calls(rig, RANKINGS, token).GetMatch(id=match.id)).json).get("notes")


async def test_each_owner_reads_their_own_and_nobody_else_reads_any(rig):
    (ann, owner, bot_token), (bob, other, _) = await enter(rig, "ann"), await enter(rig, "bob")
    match = await rig.table(ann, bob, deals=1).result()
    for name, token in ("ann", owner), ("bob", other):
        own = await notes(rig, match, token)
        assert own
        for note in own:
            move = match.deals[note["deal"]].moves[note["at_move"]]
            assert note["text"] == f"{name} picks {move} ?".ljust(199, "é") + "…"
    for token in None, bot_token, await rig.admin_token():
        assert await notes(rig, match, token) is None
    assert {stored.notes for stored in (match, *rig.matches())} == {()}


async def test_an_owners_oldest_notes_make_room(rig, monkeypatch):
    monkeypatch.setattr(move_notes, "MATCHES_AN_OWNER", 2)
    (ann, owner, _), (bob, other, _) = await enter(rig, "ann"), await enter(rig, "bob")
    played = [await rig.table(ann, rival, deals=1).result() for rival in (bob, None, None)]
    assert [bool(await notes(rig, match, owner)) for match in played] == [False, True, True]
    assert await notes(rig, played[0], other)


def test_the_referee_bounds_what_any_client_sends_and_says_so():
    kept = MatchNotes()
    for at_move in range(1000):
        kept.add(0, 0, at_move, "x" * 100_000)
    kept.add(1, 0, 1000, "mine")
    *own, last, other = kept.kept
    assert [len(note.text) for note in own] == [200] * NOTES_A_MATCH
    assert ("were dropped" in last.text, other.text) == (True, "mine")


def test_a_program_adds_a_note_after_its_move_and_a_local_record_keeps_it(tmp_path):
    program = tmp_path / "noting.py"
    program.write_text(
        "import json, sys\nfor t in sys.stdin: print(json.loads(t)['legal'][0], '# a # b')"
    )
    match = lab.play(
        [f'stdio:"{sys.executable}" "{program}"', "low"], lab.terms("handmaiden", 2, deals=1)
    )
    assert {(note.entrant, note.text) for note in match.notes} == {(0, "a # b")}
    assert (match.deals[0].incidents, mismatches(to_json(match))) == ((), [])
    assert ClaimedMatch.read(to_json(match)).record().notes == match.notes
