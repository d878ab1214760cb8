"""A pool with a past: results are stored as the hall stores them, without playing the cards."""

import random
import secrets
import time

from arena.competition.ratings.ledger import Ledger
from arena.referee.results import Entrant, MatchRecord, TimeUse
from arena.referee.terms import Terms
from arena.storage.accounts import owners, registry
from arena.storage.matches import match_log
from arena.storage.matches.match_log import FinishedMatch, Purpose
from arena.storage.ratings import rating_log
from engine import find_game, places_by

POOL = "handmaiden"


def enter(db, rater, *names):
    """Submit a version of each bot, which has an owner of its own name."""
    for name in names:
        if not owners.find_owner(db, name):
            owners.add_owner(db, name)
        registry.submit(db, rater, owners.find_owner(db, name).id, POOL, name)


def store_result(db, rater, points, rated=True, private=False, forfeits=0):
    """Store a match of 12 deals in which the named bots won these points. Returns its id."""
    versions = [registry.find_bot(db, POOL, name) for name in points]
    places = places_by([-won for won in points.values()])
    entrants = tuple(
        Entrant(version.bot, version.number, "c" * 64, won, place, forfeits)
        for version, won, place in zip(versions, points.values(), places, strict=True)
    )
    terms = Terms(find_game(POOL).setup(len(points)), 12, 1, 10)
    record = MatchRecord(
        *(f"m{secrets.token_hex(7)}", terms, rated, "5" * 64, entrants, ()),
        pool=POOL,
        finished_at=time.time(),
    )
    unused = [TimeUse()] * len(points)
    match_log.save(
        db, rater, FinishedMatch(record, Purpose.LADDER, versions, unused, private=private)
    )
    return record.id


def store_duels(db, rater, names, count, seed=0):
    """Matches between random pairs, with random results. Returns their ids."""
    rng = random.Random(seed)
    results = [(rng.sample(names, 2), rng.randint(0, 12)) for _ in range(count)]
    return [store_result(db, rater, {a: won, b: 12 - won}) for (a, b), won in results]


def stored_ratings(db):
    return rating_log.current(db, [version for (version,) in db.execute("select id from versions")])


def folded_log(db, rater):
    """The ratings that the log gives, by the pure ledger alone."""
    ledger = Ledger(rater)
    for logged in rating_log.read_log(db, POOL, 0, 10**6):
        ledger.apply(logged.entry)
    return ledger.ratings
