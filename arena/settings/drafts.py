"""What an organiser's settings come to in this arena, before anything is stored."""

import json
import secrets
from dataclasses import dataclass

from arena.competition.formats import ENTRANT_LIMIT, Competitor, Preview, preview
from arena.files.toml import check_settings
from arena.referee.terms import Terms
from arena.settings.config import Config, Pool
from arena.settings.terms import resolve_terms
from arena.settings.tournament_file import TournamentSettings
from engine import InputError
from engine.text import listed, quote


@dataclass(frozen=True)
class Draft:
    settings: TournamentSettings
    pool: str
    terms: Terms
    seed: str

    @classmethod
    def of(cls, settings: TournamentSettings, config: Config) -> "Draft":
        """Fill in from the pool what the settings leave out, or raise `InputError`."""
        pool = config.pool(settings.pool or settings.game or "")
        terms = _terms(settings, pool)
        if settings.rated and not settings.pool and (changed := _differences(terms, pool.terms)):
            raise InputError(
                f"this tournament is rated, but differs from the pool {pool.name} in its"
                f" {listed(changed, 'and')}; remove rated, or add pool = {quote(pool.name)} to move"
                " that pool's ratings all the same"
            )
        if settings.private and settings.sign_up:
            raise InputError(
                "only organisers can see a private tournament, so nobody could sign up;"
                " list its entrants, or remove private"
            )
        return cls(settings, pool.name, terms, settings.seed or secrets.token_hex(16))

    def preview(self, field: int = 0) -> tuple[int, Preview]:
        """With the listed entrants, or a `field` of so many. Returns their number too."""
        if field > ENTRANT_LIMIT:
            raise InputError(f"{field:,} entrants; the limit is {ENTRANT_LIMIT:,}")
        entrants = [Competitor(f"#{number + 1}") for number in range(field)]
        entrants = entrants or [entry.entrant() for entry in self.settings.entrants]
        plan = self.settings.plan(self.terms.setup, self.terms.deals, self.seed)
        return len(entrants), preview(plan, entrants)


def settings_to_json(settings: TournamentSettings) -> str:
    """The `settings_json` of a request."""
    return settings.without_runs().model_dump_json(exclude_none=True)


def settings_from_json(text: str) -> TournamentSettings:
    try:
        table = json.loads(text)
    except (ValueError, RecursionError):
        table = None
    if not isinstance(table, dict):
        raise InputError("settings_json is not a JSON object with the keys of a tournament file")
    settings = check_settings(table, "the tournament", TournamentSettings)
    if settings.roster or settings != settings.without_runs():
        raise InputError(
            "the arena opens no roster and runs no bot; list submitted bots as entrants,"
            " or use `arena tournament run`"
        )
    return settings


def _terms(settings: TournamentSettings, pool: Pool) -> Terms:
    usual, game = pool.terms, pool.terms.setup.game
    if settings.game not in (None, game.name):
        raise InputError(f"the pool {pool.name} plays {game.name}, not {settings.game}")
    asked = settings.model_dump(include={"seats", "options", "deals", "move_time", "bank"})
    return resolve_terms(usual, **asked)


def _differences(mine: Terms, usual: Terms) -> list[str]:
    same = {
        "seats": mine.setup.players == usual.setup.players,
        "options": dict(mine.setup.options) == dict(usual.setup.options),
        "deals": mine.deals == usual.deals,
        "clock": (mine.move_time, mine.bank) == (usual.move_time, usual.bank),
    }
    return [what for what, is_same in same.items() if not is_same]
