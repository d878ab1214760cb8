import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from arena.competition.ratings.rater import Rater
from arena.records.match_json import to_json
from arena.referee.results import TimeUse
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind
from arena.storage.matches import match_log
from arena.storage.matches.match_log import FinishedMatch, Purpose
from arena.storage.ratings import rating_log
from arena.storage.store import DATABASE, Store, open_reader
from benchmarks.served import every_match
from engine import InputError
from tests.referee.sitting import Sitting


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data")) as store:
        yield store


async def played(store):
    sitting = Sitting(deals=3, options={"stakes": "rising"}).ready()
    sitting.wait(0.5)
    sitting.move("nonsense")
    sitting.fail("KeyError")
    record = replace(sitting.finish(), pool="pool", finished_at=1e9)
    versions = [
        (await store.write(registry.enter_own, Rater(), "pool", e.bot, BotKind.LOCAL, "low"))[0]
        for e in record.entrants
    ]
    return FinishedMatch(record, Purpose.LADDER, versions, [TimeUse()] * 2)


async def test_a_match_comes_back_whole(store):
    match = await played(store)
    seq, _ = await store.write(match_log.save, Rater(), match)
    assert to_json(match_log.load(store.reader, seq)) == to_json(match.record)


async def test_a_match_and_its_rating_changes_commit_together_or_not_at_all(store):
    match = await played(store)
    versions = [version.id for version in match.versions]
    fresh = rating_log.current(store.reader, versions)

    def save_and_fail(db):
        match_log.save(db, Rater(), match)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        await store.write(save_and_fail)
    assert list(every_match(store.reader)) == []
    assert rating_log.current(store.reader, versions) == fresh

    _, changed = await store.write(match_log.save, Rater(), match)
    assert rating_log.current(store.reader, versions) == changed != fresh


async def test_a_match_cannot_be_stored_twice(store):
    match = await played(store)
    await store.write(match_log.save, Rater(), match)
    with pytest.raises(sqlite3.IntegrityError):
        await store.write(match_log.save, Rater(), match)


def test_a_folder_has_one_writer_and_any_number_of_readers(store):
    with pytest.raises(InputError, match="another arena is using this folder"):
        Store(store.folder)
    with open_reader(store.folder) as db:
        assert db.journal_mode == "wal"
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("delete from matches")


@pytest.mark.parametrize("opener", [Store, open_reader])
def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path, opener):
    Store(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / DATABASE)) as db, db:
        db.execute(
            "insert into _sqlite_migrations (migration_set, name) values ('matches', 'next')"
        )
    before = (tmp_path / DATABASE).read_bytes()
    with pytest.raises(InputError, match=r"a newer release .* upgrade card-arena"):
        opener(tmp_path)
    assert (tmp_path / DATABASE).read_bytes() == before


@pytest.mark.parametrize("opener", [Store, open_reader])
def test_a_file_that_is_no_arena_database_is_refused_untouched(tmp_path, opener):
    (tmp_path / DATABASE).write_text("shopping list\n" * 100)
    with pytest.raises(InputError, match=r"cannot open arena\.db"):
        opener(tmp_path)
    assert (tmp_path / DATABASE).read_text() == "shopping list\n" * 100


def test_reading_a_folder_with_no_data_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="there is no arena data here"):
        open_reader(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_a_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "class 7? #2 100% é"
    Store(folder).close()
    assert (folder / DATABASE).is_file()
