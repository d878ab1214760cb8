"""A bot's status in words, the same in a terminal and on the site."""

from arena.v1.accounts_pb2 import BotStatus


def status_words(status: BotStatus.ValueType) -> str:
    """Such as `waiting for opponents`."""
    return BotStatus.Name(status).removeprefix("BOT_STATUS_").replace("_", " ").lower()
