"""Which house bots a pool has, and what they are called."""

from itertools import cycle, islice
from pathlib import Path

from arena.competition.names import check_name, distinct_names, name_key
from arena.sdk.loading.sources import Source
from arena.settings.config import Config, Pool
from arena.settings.samples import game_with, needs_cards, own_bots, usual


def house_of(config: Config, pool: Pool, folder: Path | None = None) -> dict[str, Source]:
    """By name. A bot that `[house]` names stays out of a game that it is not for."""
    setup, named = pool.terms.setup, config.house_bots(pool.name)
    game = setup.game

    def fits(bot: str) -> bool:
        name = bot.partition("@")[0]
        is_foreign = named is config.house.bots and game_with(name) and name not in own_bots(game)
        return not (needs_cards(bot, game) or is_foreign)

    texts = [*filter(fits, named or ())]
    if named is None or any(needs_cards(bot, game) for bot in named):
        texts += usual(setup).house
    sources = [Source.parse(text, folder, game) for text in dict.fromkeys(texts)]
    if game.edition or not config.house.bots:  # a card game has just those that are listed
        sources = list(islice(cycle(sources), max(len(sources), setup.players - 1)))
    names = distinct_names(source.name for source in sources)
    return {check_name(n, "house bot name"): s for n, s in zip(names, sources, strict=True)}


def house_keys(config: Config) -> dict[str, set[str]]:
    """For each pool, its house bots' names as they are compared."""
    return {
        name: set(map(name_key, house_of(config, pool))) for name, pool in config.all_pools.items()
    }
