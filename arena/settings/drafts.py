"""What an organiser's settings come to in this arena, before anything is stored."""

import json
import secrets
from dataclasses import dataclass

from arena.competition.formats.plan import ENTRANT_LIMIT, Competitor, Plan
from arena.competition.formats.previews import Preview, preview
from arena.files.text import explained
from arena.files.toml import check_settings
from arena.referee.terms import Terms
from arena.settings.config import Config, Pool
from arena.settings.terms import TERM_KEYS, resolve_terms
from arena.settings.tournament_file import StageSettings, TournamentSettings
from engine import InputError
from engine.text import listed, quote


@dataclass(frozen=True)
class Draft:
    settings: TournamentSettings
    pool: str
    terms: Terms
    seed: str
    stage_terms: tuple[Terms, ...] = ()

    @classmethod
    def of(cls, settings: TournamentSettings, config: Config) -> "Draft":
        """Fill in from the pool what the settings leave out, or raise `InputError`."""
        pool = config.pool(settings.pool or settings.game or "")
        terms = _terms(settings, pool)
        stage_terms = tuple(_stage_terms(settings, stage, terms) for stage in settings.stages)
        draft = cls(settings, pool.name, terms, settings.seed or secrets.token_hex(16), stage_terms)
        if not settings.pool:
            instead = f"add pool = {quote(pool.name)} to move that pool's ratings all the same"
            draft.check_rated(pool, f"remove rated, or {instead}")
        if settings.private and settings.sign_up:
            raise InputError(
                "only organisers can see a private tournament, so nobody could sign up;"
                " list its entrants, or remove private"
            )
        return draft

    def check_rated(self, pool: Pool, advice: str) -> None:
        """A rating measures strength on its pool's terms."""
        all_terms = self.stage_terms or [self.terms]
        changed = dict.fromkeys(what for own in all_terms for what in _differences(own, pool.terms))
        if self.settings.rated and changed:
            raise InputError(
                f"this tournament is rated, but differs from the pool {pool.name} in its"
                f" {listed(changed, 'and')}; {advice}"
            )

    @property
    def plan(self) -> Plan:
        return self.settings.plan((self.terms, *self.stage_terms), self.seed)

    def preview(self, field: int = 0) -> tuple[int, Preview]:
        """With the listed entrants, or a `field` of so many. Returns their number too."""
        named, qualify = self.settings.entrants, self.settings.qualify
        field = field or (len(named) + qualify.ladder if qualify else 0)
        if field > ENTRANT_LIMIT:
            raise InputError(f"{field:,} entrants; the limit is {ENTRANT_LIMIT:,}")
        entrants = [Competitor(f"#{n}", listed=n, rated=n) for n in range(1, field + 1)] or [
            Competitor(entry.bot, entry.owner, listed=n) for n, entry in enumerate(named, 1)
        ]
        return len(entrants), preview(self.plan, entrants)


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
    if settings.game not in (None, game.name, game.id):
        raise InputError(f"the pool {pool.name} plays {game.id}, not {settings.game}")
    return resolve_terms(usual, **settings.model_dump(include=TERM_KEYS))


def _stage_terms(settings: TournamentSettings, stage: StageSettings, usual: Terms) -> Terms:
    asked = stage.model_dump(include=TERM_KEYS - {"deals"})
    with explained(f"stage {quote(stage.name)}"):
        return resolve_terms(usual, deals=stage.deals or settings.deals, **asked)


def _differences(mine: Terms, usual: Terms) -> list[str]:
    same = {
        "seats": mine.setup.players == usual.setup.players,
        "options": dict(mine.setup.options) == dict(usual.setup.options),
        "deals": mine.deals == usual.deals,
        "clock": (mine.move_time, mine.bank) == (usual.move_time, usual.bank),
    }
    return [what for what, is_same in same.items() if not is_same]
