"""Tournaments that earlier releases drew go on, and end, as they would have under those."""

import json
import lzma
from pathlib import Path

import pytest

from arena.competition.formats.views import standings
from arena.storage import tournaments
from arena.storage.store import DATABASE, open_reader
from tests.competition.formats.playing import play_out

DRAWN = Path(__file__).with_name("drawn")


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_stored_tournament_keeps_its_draw_even_if_it_is_under_way(release, tmp_path):
    (tmp_path / DATABASE).write_bytes(lzma.decompress((DRAWN / f"{release}.db.xz").read_bytes()))
    with open_reader(tmp_path) as db:
        for name, then in json.loads((DRAWN / f"{release}.json").read_text()).items():
            summary = tournaments.find(db, name)
            stored = tournaments.load(db, summary.id).tournament
            end = play_out(stored)
            assert (summary.state, len(stored.results)) == (then["state"], then["played"])
            tables = {key: set(bots.split()) for key, bots in then["tables"].items()}
            assert {f.key: set(f.bots) for f in end.fixtures} == tables, name
            assert {row.bot: row.place for row in standings(end)} == then["places"], name
