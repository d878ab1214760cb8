import sqlite3
from contextlib import closing

import pytest

from benchmarks import crashes

pytestmark = pytest.mark.long


async def test_nothing_is_lost_when_the_arena_is_killed_and_a_loss_would_be_seen(tmp_path):
    report = await crashes.crash(tmp_path, kills=3, seed=1)
    assert report.faults == []
    assert report.tournament_matches == 12 * report.tournaments
    assert report.stored >= report.announced > report.tournament_matches / 2

    with closing(sqlite3.connect(tmp_path / "arena.db")) as db, db:
        db.execute("delete from matches where seq = (select max(match_seq) from fixtures)")
        db.execute("update edition_ratings set mu = mu + 1")
    assert len(list(crashes._faults(tmp_path, {"lost": (1, 2, 3)}))) == 4
