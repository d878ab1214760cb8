"""An arena and its bots in the test's own process. They still talk over real gRPC."""

import asyncio
from collections import deque
from contextlib import AsyncExitStack, contextmanager

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from arena.protocol.errors import Refusal
from arena.protocol.network.channels import bearer
from arena.referee.terms import Terms
from arena.sdk import Bot
from arena.sdk.session import Session
from arena.sdk.transport.dial import PLAY, dial
from arena.server.matches.participants import MatchRequest
from arena.storage.accounts import owners, registry
from arena.storage.accounts.admin_token import ensure_admin_token
from arena.storage.accounts.owners import token_hash
from arena.storage.matches.match_log import Purpose
from arena.v1 import accounts_pb2, admin_pb2, play_pb2
from arena.v1.accounts_pb2_grpc import AccountServiceStub
from benchmarks.served import every_match
from engine import find_game
from tests.waiting import PATIENCE, soon


class First(Bot):
    async def move(self, turn):
        return turn.legal[0]


class Peer:
    """A scripted bot: the test reads and writes each message itself."""

    def __init__(self, channel, token):
        self.call = channel.stream_stream(PLAY)(metadata=bearer(token))
        self._unread = deque()

    async def send(self, **kinds):
        """Send one list: `send(hello={}, pong={"id": 1})`."""
        messages = [play_pb2.BotMessage(**{kind: body}) for kind, body in kinds.items()]
        await self.call.write(play_pb2.PlayRequest(messages=messages).SerializeToString())

    async def next(self):
        """The next message's kind and body."""
        while not self._unread:
            data = await asyncio.wait_for(self.call.read(), PATIENCE)
            assert data is not grpc.aio.EOF, "the stream ended"
            self._unread.extend(play_pb2.PlayResponse.FromString(data).messages)
        message = self._unread.popleft()
        return (kind := message.WhichOneof("kind")), getattr(message, kind)

    async def expect(self, wanted):
        """Skip to the next message of a kind."""
        while (found := await self.next())[0] != wanted:
            pass
        return found[1]

    async def accept(self):
        offer = await self.expect("offer")
        await self.send(ready={"match_id": offer.match_id, "contribution": "c" * 64})
        return offer

    async def answer(self, turn, move=None):
        move = turn.legal[0] if move is None else move
        await self.send(move={"match_id": turn.match_id, "turn_id": turn.turn_id, "move": move})


class Rig:
    def __init__(self):
        self.sessions = {}
        self._stack = AsyncExitStack()
        self._dialling = []
        self._peers = []  # an older grpcio cancels a call as soon as nothing refers to it

    async def open(self, running):
        self.arena = await self._stack.enter_async_context(running)
        self.channel = self.new_channel()

    async def close(self):
        for task in self._dialling:
            task.cancel()
        await asyncio.gather(*self._dialling, return_exceptions=True)
        await self._stack.aclose()

    def new_channel(self):
        channel = self.arena.local_address.aio_channel()
        self._stack.push_async_callback(channel.close)
        return channel

    async def call(self, method, request, token=None):
        """Call a stub's method. A refusal is raised as `Refusal`."""
        try:
            return await method(request, metadata=bearer(token))
        except grpc.RpcError as error:
            raise Refusal.from_rpc(error, self.arena.address) from None

    async def admin_token(self):
        return (await ensure_admin_token(self.arena.store)).read_text().strip()

    async def register(self, owner, **more):
        request = accounts_pb2.RegisterRequest(owner=owner, **more)
        return (await self.call(AccountServiceStub(self.channel).Register, request)).token

    def account(self, token=None):
        return Calls(self, accounts_pb2.DESCRIPTOR.services_by_name["AccountService"], token)

    async def owner(self, name):
        return self.account(await self.register(name))

    async def organiser(self):
        service = admin_pb2.DESCRIPTOR.services_by_name["AdminService"]
        return Calls(self, service, await self.admin_token())

    async def submit(self, owner_token, bot, pool="handmaiden", **more):
        request = accounts_pb2.SubmitRequest(pool=pool, bot=bot, **more)
        stub = AccountServiceStub(self.channel)
        return (await self.call(stub.Submit, request, owner_token)).token

    async def enter(self, name, pool="handmaiden", owner=None, trial=False):
        """A submitted bot's player and token. It has an owner to itself, and skips its trial."""
        store = self.arena.store
        holder = owners.find_owner(store.reader, owner or name)
        if not holder:
            await store.write(owners.add_owner, owner or name)
            holder = owners.find_owner(store.reader, owner or name)
        version, token = await store.write(registry.submit, self.arena.rater, holder.id, pool, name)
        if not trial:
            await store.write(registry.pass_trial, self.arena.rater, version.id)
        self.arena.lobby.refresh(lambda other: other.bot_id == version.bot_id)
        return self.arena.lobby.player(version.id), token

    def player(self, token):
        version = registry.version_with_token(self.arena.store.reader, token_hash(token))
        return self.arena.lobby.player(version.id)

    def dial(self, token, bot=First, matches_at_once=1, address=None):
        """Start an SDK bot. Returns its session and its task."""
        session = Session(bot, matches_at_once)
        task = asyncio.create_task(dial(session, address or self.arena.local_address, token))
        self._dialling.append(task)
        return session, task

    async def bot(self, name, bot=First, pool="handmaiden", matches_at_once=1, **entry):
        """Enter an SDK bot, and return its player once it is online."""
        player, token = await self.enter(name, pool, **entry)
        self.sessions[name], _ = self.dial(token, bot, matches_at_once)
        await soon(lambda: player.transport)
        return player

    async def peer(self, token, matches_at_once=1):
        """A scripted bot that has been welcomed."""
        peer = Peer(self.new_channel(), token)
        self._peers.append(peer)
        await peer.send(hello={"matches_at_once": matches_at_once})
        peer.welcome = await peer.expect("welcome")
        return peer

    def booking(self, *participants, game="handmaiden", deals=2, move_time=30, bank=30, **more):
        terms = Terms(find_game(game).setup(len(participants)), deals, move_time, bank)
        return MatchRequest(game.partition("@")[0], terms, participants, Purpose.FRIENDLY, **more)

    def table(self, *participants, **terms):
        """Offer a match now. Its clock is long unless the test says otherwise."""
        return self.arena.open_matches.open(self.booking(*participants, **terms))

    def matches(self):
        return list(every_match(self.arena.store.reader))


class Calls:
    """One caller's side of a service: `await ann.ListBots()`, with the request as keywords."""

    def __init__(self, rig, service, token=None):
        self.token = token
        self._rig, self._service = rig, service

    def __getattr__(self, name):
        method = self._service.methods_by_name[name]
        request, reply = map(GetMessageClass, (method.input_type, method.output_type))
        path = f"/{self._service.full_name}/{name}"
        call = self._rig.channel.unary_unary(path, request.SerializeToString, reply.FromString)
        return lambda **fields: self._rig.call(call, request(**fields), self.token)


@contextmanager
def refused(reason, words=None):
    with pytest.raises(Refusal, match=words) as caught:
        yield
    assert caught.value.reason is reason
