"""One of an owner's bots: how it is doing, and all that can be done to it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from fastapi import APIRouter, HTTPException, Request, Response

from arena.actions.action import Done
from arena.actions.bots import ACTIONS
from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address
from arena.protocol.network.web import is_url, server_address
from arena.queries.bots import in_pool
from arena.queries.lookups import slug
from arena.queries.reader import Role
from arena.sdk.transport.starting import starting_command
from arena.v1 import accounts_pb2 as pb
from arena.v1.uploads_pb2 import GetUploadRequest, GetUploadResponse
from arena.web.acting import TheClient, carry_out, only_for, question_page
from arena.web.backend import Backend, TheArena
from arena.web.forms import FormData, TheForm, go_to, show_form
from arena.web.site import Page
from engine import InputError

CHALLENGE_TIME = 900.0
# A challenge waits for its match, so it must not hold one of the threads that serve pages.
_CHALLENGES = ThreadPoolExecutor(200, "challenge")


OWNERS_ONLY = [only_for(Role.OWNER)]

router = APIRouter(
    prefix="/enter/bots/{pool}/{name}", dependencies=OWNERS_ONLY, include_in_schema=False
)


def address_for_bots(request: Request, backend: Backend) -> Address:
    """The arena may have many names. The one that reached its site will reach its other port."""
    if stated := backend.config.server.public_address:
        return server_address(stated)
    try:
        host = request.headers.get("host", "")
        has_port = ":" in host.rpartition("]")[2]
        return replace(backend.for_bots, host=Address.parse(host if has_port else f"{host}:1").host)
    except InputError:
        return backend.for_bots


def own_bots(client: ArenaClient) -> list[pb.OwnBot]:
    return list(client.accounts.ListBots(pb.ListBotsRequest()).bots)


def latest_upload(client: ArenaClient, pool: str, name: str) -> GetUploadResponse | None:
    try:
        return client.uploads.GetUpload(GetUploadRequest(pool=pool, bot=name))
    except Refusal as refusal:
        if refusal.reason is not Reason.NOT_FOUND:
            raise
        return None


def bot_page(
    request: Request,
    backend: Backend,
    client: ArenaClient,
    pool: str,
    name: str,
    tokens: Sequence[pb.VersionToken] = (),
) -> Page:
    """With `tokens`, which are there only when just made, it shows the commands that use them."""
    bot, address = _find(client, pool, name), address_for_bots(request, backend)
    older = request.query_params.get("before", "")
    asked = pb.ListIncidentsRequest(pool=bot.pool, bot=bot.name, page_token=older)
    incidents = client.accounts.ListIncidents(asked)
    with backend.reading() as reader:
        playing = {other.bot for other in in_pool(reader, bot.pool) if other.plays_on_ladder}
    is_started_by_hand = not (bot.uploaded or is_url(bot.endpoint))
    context = {
        "bot": bot,
        "pool": backend.config.all_pools.get(bot.pool),
        "incidents": incidents,
        "upload": latest_upload(client, bot.pool, bot.name),
        "takes_uploads": client.accounts.GetArena(pb.GetArenaRequest()).takes_uploads,
        "actions": [(key, action) for key, action in ACTIONS.items() if action.offered(bot)],
        "is_resumable": bot.state != pb.BOT_STATE_ACTIVE,
        "secrets": [
            (new.version, is_url(new.endpoint), starting_command(address, new.endpoint, new.token))
            for new in reversed(tokens)
        ],
        "command": is_started_by_hand and starting_command(address, bot.endpoint, "TOKEN"),
        "address": address,
        "opponents": sorted(playing.intersection(backend.presence(bot.pool).online) - {bot.name}),
    }
    return Page(_path(bot), "entering/bot.html", context)


@router.get("")
def one(request: Request, backend: TheArena, client: TheClient, pool: str, name: str) -> Response:
    return show_form(request, bot_page(request, backend, client, pool, name))


@router.post("/challenge")
async def challenge(
    request: Request, backend: TheArena, client: TheClient, typed: TheForm, pool: str, name: str
) -> Response:
    def play() -> Response:
        bot = _find(client, pool, name)
        chosen = [text for key, text in typed.fields.items() if key.startswith("opponents")]
        opponents = filter(None, map(str.strip, "\n".join(chosen).splitlines()))
        asked = pb.ChallengeRequest(pool=bot.pool, bot=bot.name, opponents=opponents)
        try:
            reply = client.accounts.Challenge(asked, timeout=CHALLENGE_TIME)
        except InputError as error:
            return show_form(request, bot_page(request, backend, client, pool, name), typed, error)
        return go_to(f"matches/{reply.match_id}")

    return await asyncio.get_running_loop().run_in_executor(_CHALLENGES, play)


@router.get("/{action}")
def ask(request: Request, client: TheClient, pool: str, name: str, action: str) -> Response:
    return show_form(request, _question(_find(client, pool, name), action))


@router.post("/{action}")
def act(
    request: Request,
    backend: TheArena,
    client: TheClient,
    typed: TheForm,
    pool: str,
    name: str,
    action: str,
) -> Response:
    def with_tokens(done: Done) -> Page:
        return bot_page(request, backend, client, pool, name, done.tokens)

    question = _question(bot := _find(client, pool, name), action)
    typed.fields |= {"name": bot.name, "pool": bot.pool}
    return carry_out(request, client, ACTIONS[action], question, typed, with_tokens)


def _find(client: ArenaClient, pool: str, name: str) -> pb.OwnBot:
    """By its name or its `slug`."""
    for bot in own_bots(client):
        if bot.pool == pool and slug(bot.name) in (name, slug(name)):
            return bot
    raise HTTPException(404, "You have no bot of that name. Yours are under Enter a bot.")


def _path(bot: pb.OwnBot) -> str:
    return f"enter/bots/{bot.pool}/{slug(bot.name)}"


def _question(bot: pb.OwnBot, action: str) -> Page:
    about = FormData({"name": bot.name})
    return question_page(ACTIONS, action, f"{_path(bot)}/{action}", _path(bot), about, bot)
