"""Made the files beside it. It runs as a test inside a checkout of the release that it records:

    KEEP=this/folder/0.2.0 pytest -p no:cacheprovider tests/server/tournaments/test_record.py

In each tournament one bot never comes, so it stays under way.
"""

import asyncio
import json
import lzma
import os
import sqlite3
from pathlib import Path

from arena.competition.formats.plan import Format
from arena.competition.formats.views import standings
from arena.storage import tournaments
from tests.competition.formats.playing import play_out

DOUBLE = {"format": "double-elimination", "seeding": "listed"}
GROUPS = {"name": "Groups", "format": "round-robin", "groups": 2, "advance": 3}
EVENTS = [
    (7, {"format": "knockout"}),
    (19, {"format": "knockout", "seats": 4}),
    (19, {"format": "knockout", "seats": 4, "seeding": "listed"}),
    (7, DOUBLE),
    (9, DOUBLE),
    (11, {"format": "double-elimination"}),
    (9, DOUBLE | {"seats": 3}),
    (14, DOUBLE | {"seats": 4}),
]
STAGED = {"format": "stages", "stages": [GROUPS, {"name": "Final", "format": "double-elimination"}]}


async def test_record(office):
    db, kept, has_stages = office.rig.arena.store.reader, {}, hasattr(Format, "STAGES")
    await office.bots([f"b{n}" for n in range(1, 19)])
    await office.rig.enter("b0")
    for number, (bots, settings) in enumerate(EVENTS if has_stages else EVENTS[:2]):
        await office.create([f"b{n}" for n in range(bots)], name=f"cup{number}", **settings)
    if has_stages:
        await office.create([f"b{n}" for n in range(1, 9)], name="ended", **STAGED)
        await office.end("ended")
    await asyncio.sleep(15)
    for summary in tournaments.newest_first(db):
        stored = tournaments.load(db, summary.id).tournament
        end = play_out(stored)
        kept[summary.name] = {
            "state": summary.state,
            "played": len(stored.results),
            "tables": {fixture.key: " ".join(fixture.bots) for fixture in end.fixtures},
            "places": {row.bot: row.place for row in standings(end)},
        }
    write(db, kept)


def write(db, kept):
    copy, keep = sqlite3.connect(":memory:"), Path(os.environ["KEEP"])
    db.conn.backup(copy)
    Path(f"{keep}.db.xz").write_bytes(lzma.compress(copy.serialize()))
    Path(f"{keep}.json").write_text(json.dumps(kept) + "\n")
