"""Webhook bots, at both ends: `calling` plays a URL as a bot, and `app` serves a bot at a URL."""

from collections.abc import Awaitable, Callable

from arena.sdk.bot import Bot


def webhook_app(
    bot: Callable[[], Bot], secret: str | None = None, matches_at_once: int = 1
) -> Callable[..., Awaitable[None]]:
    """An ASGI app that serves a bot as a webhook: `app = webhook_app(MyBot)`.

    `secret` is the one that `arena submit` printed; by default, $ARENA_WEBHOOK_SECRET. With none,
    only this machine may call.
    """
    from arena.sdk.webhooks.app import WebhookApp  # which most bots need not load

    return WebhookApp(bot, secret, matches_at_once)
