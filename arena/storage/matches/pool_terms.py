"""What a pool's stored matches were played under, so that a list never mixes two kinds."""

import json

from sqlite_utils import Database

from arena.referee.terms import Terms
from arena.storage.matches import match_log
from engine import InputError
from engine.text import listed


def check_unchanged(db: Database, pool: str, terms: Terms) -> None:
    """Refuse another game than the pool has played, or other rules than this season was rated by.

    The clock may change.
    """
    setup, new_pool = terms.setup, "give the pool a new name"
    sql = "select game from matches where pool = ? order by seq desc limit 1"
    [game] = db.execute(sql, [pool]).fetchone() or [setup.game.name]
    if game != setup.game.name:
        raise InputError(
            f"the pool {pool} has played {game}, so it cannot change to {setup.game.name};"
            f" change its game back, or {new_pool}"
        )
    if not (rated := _last_rated(db, pool)):
        return
    seats, options, deals = rated
    # Set up anew, so that an option which the game has gained since counts as its default.
    before = {"seats": seats, "deals": deals, **setup.game.setup(seats, options).options}
    now = {"seats": setup.players, "deals": terms.deals, **setup.options}
    if changed := [f"{key} = {old}" for key, old in before.items() if now[key] != old]:
        raise InputError(
            f"this season of the pool {pool} was rated with {listed(changed, 'and')}; change that"
            f" back, or {new_pool}, or start a new season with"
            f" `arena admin close-season --pool {pool} --data DIR`"
        )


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


def _last_rated(db: Database, pool: str) -> tuple[int, dict[str, object], int] | None:
    """A tournament that names the pool may have terms of its own, so it is passed over."""
    row = db.execute(
        """select ifnull(t.seats, (select count(*) from entrants where match_seq = m.seq)),
            m.options, ifnull(t.deals, m.deals)
        from rating_log l cross join matches m on m.seq = l.match_seq
        left join tournaments t on t.name = m.tournament
        where l.pool = :pool and m.rated and json_extract(t.settings, '$.pool') is null
            and l.seq > (select ifnull(max(log_seq), 0) from seasons where pool = :pool)
        order by l.seq desc limit 1""",
        {"pool": pool},
    ).fetchone()
    return (row[0], json.loads(row[1]), row[2]) if row else None
