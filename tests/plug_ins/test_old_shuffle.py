"""Release 0.1.0 shuffled a doubled pack in another way, which only its own matches may use."""

import json
from contextlib import closing
from dataclasses import replace
from time import time

import pytest

from arena.competition.ratings.rater import Rater
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.referee import seeds
from arena.referee.results import TimeUse
from arena.storage.accounts import registry
from arena.storage.matches import match_log
from arena.storage.store import Store
from engine import PACK
from engine.cards import OldSeed
from engine.handmaiden import Handmaiden
from tests.referee.sitting import Sitting


@pytest.fixture
def old(monkeypatch):
    """A match that was dealt in the old way."""
    monkeypatch.setattr(Handmaiden, "pack", lambda self, options: PACK[:26] * 2)
    deal_seed = seeds.deal_seed
    with monkeypatch.context() as patch:
        patch.setattr(seeds, "deal_seed", lambda *parts: OldSeed(deal_seed(*parts)))
        record = Sitting().ready().finish()
    return replace(record, pool="pool")


@pytest.mark.parametrize(("age", "passes"), [(1_000, True), (-1_000, False)])
async def test_it_verifies_only_if_it_was_stored_before_the_upgrade(old, tmp_path, age, passes):
    with closing(Store(tmp_path)) as store:
        own = ((Rater(), "pool", e.bot, registry.BotKind.LOCAL, "low") for e in old.entrants)
        versions = [(await store.write(registry.enter_own, *each))[0] for each in own]
        record, purpose = replace(old, finished_at=time() - age), match_log.Purpose.LADDER
        finished = match_log.FinishedMatch(record, purpose, versions, [TimeUse()] * 2)
        seq, _ = await store.write(match_log.save, Rater(), finished)
        assert (mismatches(to_json(match_log.load(store.reader, seq))) == []) == passes


def test_a_new_match_with_the_old_shuffle_does_not_verify(old):
    assert mismatches(to_json(old))
    assert not mismatches(to_json(Sitting().ready().finish()))


def test_an_export_that_names_no_shuffle_verifies_with_a_word_of_warning(old, tmp_path, arena):
    exported = {key: value for key, value in to_json(old).items() if key != "shuffle"}
    (tmp_path / "old.json").write_text(json.dumps(exported))
    printed = arena("verify", "old.json")
    assert printed.out == "1 match verifies.\n"
    assert "may be from release 0.1.0" in printed.err
