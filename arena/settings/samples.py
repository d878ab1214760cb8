"""The sample bots, which any installed package can add to."""

from engine.registry import installed

SAMPLES_GROUP = "card_arena.bots"


def sample_names() -> list[str]:
    """The bots that can be started by name, from any installed package."""
    return sorted(installed(SAMPLES_GROUP))
