"""What a pool's stored matches were played under, so that a list never mixes two kinds."""

import json
from dataclasses import replace

from sqlite_utils import Database

from arena.referee.terms import Terms
from arena.settings.game_files import GAMES
from arena.storage.matches import match_log
from engine import BaseGame, InputError
from engine.text import listed


def check_unchanged(db: Database, pool: str, terms: Terms) -> None:
    """Refuse another game than the pool has played, or other rules than this season was rated by.

    The clock may change.
    """
    setup, new_pool = terms.setup, "give the pool a new name"
    sql = "select game from matches where pool = ? order by seq desc limit 1"
    [game] = db.execute(sql, [pool]).fetchone() or [setup.game.name]
    if (game := game.partition("@")[0]) != setup.game.name:
        raise InputError(
            f"the pool {pool} has played {game}, so it cannot change to {setup.game.name};"
            f" change its game back, or {new_pool}"
        )
    if not (rated := _last_rated(db, pool)):
        return
    check_edition(db, pool, setup.game)
    _, seats, options, deals = rated
    # Set up anew, so that an option which the game has gained since counts as its default.
    before = {"seats": seats, "deals": deals, **setup.game.setup(seats, options).options}
    now = {"seats": setup.players, "deals": terms.deals, **setup.options}
    if changed := [f"{key} = {old}" for key, old in before.items() if now[key] != old]:
        raise InputError(
            f"this season of the pool {pool} was rated with {listed(changed, 'and')}; change that"
            f" back, or {new_pool}, or {_new_season(pool)}"
        )


def check_edition(db: Database, pool: str, game: BaseGame) -> None:
    """Refuse rules that have been edited, or upgraded, since this season was rated."""
    if (rated := _last_rated(db, pool)) and rated[0] != game.id:
        edition = rated[0].partition("@")[2]
        kept = f", which the data folder keeps in {GAMES}/{edition}" if game.file else ""
        raise InputError(
            f"the rules of {game.name} have changed: this season of the pool {pool} was rated with"
            f" edition {edition}{kept}; go back to that, or {_new_season(pool)}"
        )


def _new_season(pool: str) -> str:
    return f"start a new season with `arena admin close-season --pool {pool} --data DIR`"


def played_pools(db: Database) -> list[str]:
    sql = """select distinct pool from editions e
        where exists (select 1 from matches where pool = e.pool) order by pool"""
    return [pool for (pool,) in db.execute(sql)]


def last_played(db: Database, pool: str) -> Terms | None:
    """The terms of a pool's last rated match, or failing that of its last."""
    newest = "select seq from matches where pool = :pool {} order by seq desc limit 1"
    sql = f"select ifnull(({newest.format('and rated')}), ({newest.format('')}))"
    [seq] = db.execute(sql, {"pool": pool}).fetchone()
    return match_log.load(db, seq).terms if seq else None


def terms_to_mark(db: Database, pool: str, now: Terms, at: float | None) -> Terms:
    """`now`, unless the rules are not those that the pool had last played by then."""
    sql = """select seq from matches where pool = :pool and tournament is null
        and (:at is null or finished_at <= :at) order by seq desc limit 1"""
    row = db.execute(sql, {"pool": pool, "at": at}).fetchone()
    then = match_log.load(db, row[0]).terms if row else now
    return now if then.setup.game.id == now.setup.game.id else replace(now, setup=then.setup)


def _last_rated(db: Database, pool: str) -> tuple[str, int, dict[str, object], int] | None:
    """A tournament that names the pool may have terms of its own, so it is passed over."""
    row = db.execute(
        """select m.game, ifnull(t.seats, (select count(*) from entrants where match_seq = m.seq)),
            m.options, ifnull(t.deals, m.deals)
        from rating_log l cross join matches m on m.seq = l.match_seq
        left join tournaments t on t.name = m.tournament
        where l.pool = :pool and m.rated and json_extract(t.settings, '$.pool') is null
            and l.seq > (select ifnull(max(log_seq), 0) from seasons where pool = :pool)
        order by l.seq desc limit 1""",
        {"pool": pool},
    ).fetchone()
    return (row[0], row[1], json.loads(row[2]), row[3]) if row else None
