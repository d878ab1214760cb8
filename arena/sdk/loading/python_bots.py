"""Gives the `Bot` class for any form of `BOT` that can play in this process."""

from arena.files.text import explained
from arena.sdk.bot import Bot
from arena.sdk.loading.bot_modules import load_class
from arena.sdk.loading.bot_settings import with_settings
from arena.sdk.loading.sources import Form, Source
from arena.settings.samples import SAMPLES_GROUP, own_bots
from engine import InputError
from engine.registry import installed
from engine.text import printable, quote


def load_bot(source: Source) -> type[Bot]:
    """Run a bot's module and return its class, or raise `InputError`."""
    where = printable(source.text, 300)
    bot = _load_class(source, where)
    with explained(where):
        return with_settings(bot, dict(source.settings)) if source.settings else bot


def _load_class(source: Source, where: str) -> type[Bot]:
    if source.game:
        own = own_bots(source.game)[source.target]
        if isinstance(own, type) and issubclass(own, Bot):
            return own
        which = f"bot {quote(source.target)} of {source.game.name}"
        raise InputError(f"{which} must be a subclass of arena.sdk.Bot")
    if source.form is Form.SAMPLE:
        sample: type[Bot] = installed(SAMPLES_GROUP)[source.target].load()
        return sample
    if source.form is Form.STDIO:
        # Deferred, here and below, since most bots need neither.
        from arena.sdk.loading.stdio import stdio_bot

        return stdio_bot(source)
    if source.form is Form.WEBHOOK:
        from arena.sdk.webhooks.calling import webhook_bot

        return webhook_bot(source)
    if source.speaks_grpc:
        raise InputError(
            f"bot {quote(source.text)} speaks gRPC itself, so it cannot be loaded here; give"
            " file.py, module:Class or stdio:COMMAND"
        )
    module = source.path if source.form is Form.FILE else source.target.partition(":")[0]
    return load_class(module, source.class_name, source.folder, source.target, where)
