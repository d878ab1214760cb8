"""Keeps a call open to each bot that was submitted with an endpoint."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from math import ceil
from time import monotonic

import grpc

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network import handshake
from arena.protocol.network.channels import (
    CLIENT_OPTIONS,
    MAX_REQUEST_BYTES,
    Address,
    host_port,
    read_pem,
)
from arena.protocol.network.streams import Stream
from arena.protocol.network.web import WebAddress, endpoint_address
from arena.server.core import Core
from arena.server.matches.connection import Connection
from arena.server.matches.endpoint_policy import ADDRESSES_TRIED, EndpointPolicy, Ip
from arena.server.matches.participants import Player
from arena.server.matches.webhook_relay import WebhookRelay
from arena.server.tasks import wait_until
from arena.storage.accounts import registry
from engine import InputError

SHORTEST_WAIT = 0.25
LONGEST_WAIT = 120.0
LONGEST_WAIT_IN_A_MATCH = 1.0
HEALTHY_AFTER = 10.0
"""Seconds that a call must last for the wait between calls to start from the shortest again."""
_CALLER = "arena"


def wait_before_calling(away: float, in_a_match: bool) -> float:
    """A tenth of the time that the bot has been away, so a short fault is soon over."""
    longest = LONGEST_WAIT_IN_A_MATCH if in_a_match else LONGEST_WAIT
    return min(max(away / 10, SHORTEST_WAIT), longest)


class EndpointDialer:
    """A bot is healthy for as long as its call is open: keepalive pings notice a dead one."""

    def __init__(self, core: Core) -> None:
        self._core, settings = core, core.config.endpoints
        self.policy = EndpointPolicy(settings.allow, settings.require_tls)
        self.webhooks = WebhookRelay(settings)
        self._ca = read_pem(settings.ca, "endpoints.ca") if settings.ca else None
        self._watched: dict[Player, asyncio.Event] = {}

    def start(self) -> None:
        """Call the bots that were submitted before, and any that later may play again."""
        self._core.lobby.on_change.append(self.watch)
        for version in registry.with_endpoints(self._core.store.reader):
            self.watch(self._core.lobby.player(version.id))

    async def vet(self, text: str) -> str:
        """A submitted endpoint as it is stored. Refuses one that would not be called."""
        try:
            endpoint = endpoint_address(text)
        except InputError as error:
            raise Refusal(Reason.ENDPOINT_REFUSED, f"the endpoint {error}") from None
        await self.policy.addresses(endpoint)
        return str(endpoint)

    def watch(self, player: Player) -> None:
        """Keep calling a player, if it has an endpoint, for as long as it may play."""
        if changed := self._watched.get(player):
            changed.set()
        elif self._wanted(player):
            self._watched[player] = asyncio.Event()
            self._core.tasks.start(self._keep_calling(player))

    def _wanted(self, player: Player) -> bool:
        core, version = self._core, player.version
        if not version.endpoint or (core.open_matches.stopping and not player.seats):
            return False
        return version.pool in core.config.all_pools and not core.lobby.objection(player)

    async def _keep_calling(self, player: Player) -> None:
        changed, away_since = self._watched[player], monotonic()
        try:
            while self._wanted(player):
                began, why = monotonic(), None
                if not player.transport:  # or else it has dialled in
                    why, answered = await self._call(player)
                    if answered and (player.seats or monotonic() - began > HEALTHY_AFTER):
                        away_since = monotonic()
                wait = wait_before_calling(monotonic() - away_since, bool(player.seats))
                if why and not player.transport and self._wanted(player):
                    player.tell(
                        f"The call to {player.version.endpoint} failed: {why.rstrip('.?')}."
                        f" The arena calls again within {ceil(wait)} s."
                    )
                changed.clear()
                await asyncio.sleep(SHORTEST_WAIT)
                await wait_until(changed, wait - SHORTEST_WAIT)
        finally:
            del self._watched[player]

    async def _call(self, player: Player) -> tuple[str, bool]:
        """Play over one call. Returns why it ended, and whether the bot had proved itself."""
        assert player.version.endpoint
        endpoint, answered = endpoint_address(player.version.endpoint), False
        key = player.version.token_hash
        if isinstance(endpoint, WebAddress):
            calling = self.webhooks.proven_call(endpoint, key, player.version.owner.id)
            relay = self.webhooks.pulse
        else:
            calling, relay = self._proven_call(endpoint, key), None
        try:
            async with calling as stream:
                answered = True
                if player.version.token_hash != key:
                    return "its token has been replaced", False
                player.tell(f"The arena reached {endpoint}, and the bot proved its token.")
                await Connection(self._core, player, relay).converse(stream)
        except Refusal as refusal:
            return str(refusal), answered
        return "the bot hung up, or the connection was lost", answered

    @asynccontextmanager
    async def _proven_call(self, endpoint: Address, key: bytes) -> AsyncIterator[Stream]:
        """A call to the first of the endpoint's addresses that answers. They are checked anew."""
        failures = []
        for ip in (await self.policy.addresses(endpoint))[:ADDRESSES_TRIED]:
            async with AsyncExitStack() as opened:
                channel = await opened.enter_async_context(self._channel(endpoint, ip))
                call = handshake.call_on(channel)
                try:
                    async with asyncio.timeout(handshake.HANDSHAKE_TIME):
                        name = host_port(endpoint.host, endpoint.port)
                        await handshake.open_call(call, key, name, _CALLER)
                except grpc.RpcError as error:
                    failures.append(handshake.why_unanswered(error))
                except (TimeoutError, asyncio.InvalidStateError):
                    failures.append("it did not answer; is its port open in the firewall?")
                else:
                    yield call
                    return
        raise Refusal(Reason.UNAVAILABLE, "; ".join(dict.fromkeys(failures)))

    def _channel(self, endpoint: Address, ip: Ip) -> grpc.aio.Channel:
        """To the address that was checked, by no proxy. The certificate must be for the name."""
        target = f"ipv{ip.version}:{host_port(str(ip), endpoint.port)}"
        options = dict(CLIENT_OPTIONS) | {
            "grpc.enable_http_proxy": 0,
            "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
            "grpc.default_authority": host_port(endpoint.host, endpoint.port),
        }
        if not endpoint.tls:
            return grpc.aio.insecure_channel(target, list(options.items()))
        options["grpc.ssl_target_name_override"] = host_port(endpoint.host, endpoint.port)
        credentials = grpc.ssl_channel_credentials(self._ca)
        return grpc.aio.secure_channel(target, credentials, list(options.items()))
