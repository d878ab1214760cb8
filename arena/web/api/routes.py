"""The API's routes. Their docstrings are its reference."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from arena.storage.leaderboard import Row
from arena.web.backend import TheArena
from arena.web.results.routes import ranked
from engine import InputError

router = APIRouter(prefix="/api/v1")

GameName = Annotated[str | None, Query(description="A game, which means its default pool.")]
PoolName = Annotated[str | None, Query(description="Another pool.")]


@dataclass(frozen=True)
class Leaderboard:
    rows: list[Row]


@router.get("/leaderboard")
def get_leaderboard(backend: TheArena, game: GameName = None, pool: PoolName = None) -> Leaderboard:
    """A pool's bots, best first."""
    if not (name := pool or game):
        raise InputError("name a game with ?game=, or a pool with ?pool=")
    return Leaderboard(ranked(backend, backend.config.pool(name)))
