"""An arena's whole site, put together, and how it is served."""

import os
import sys

import uvicorn
from fastapi import FastAPI

from arena.protocol.network.web import PING_TIME, RPC_PATH
from arena.web import api, rules
from arena.web.backend import Backend
from arena.web.entering import bots, owners, uploads
from arena.web.http import visitors
from arena.web.http.app import base_app
from arena.web.http.bots_first import BotsFirst
from arena.web.http.gate import MOST_BODY_BYTES, Gate
from arena.web.http.metrics import Metrics
from arena.web.http.rpc_relay import RpcRelay
from arena.web.http.stalls import StallTimeoutProtocol
from arena.web.live import playing, watching
from arena.web.organising import routes as organising
from arena.web.results import routes as results
from arena.web.site import NavSection, Site
from arena.web.tournaments import room
from arena.web.tournaments import routes as tournaments

MOST_CONNECTIONS = 450 if sys.platform == "win32" else 900
"""Below the 1,024 open files that many systems allow a process, or the 512 of Windows' select."""
_LOCAL_PROXIES = "127.0.0.1,::1,::ffff:127.0.0.1"  # the last is how host "::" sees the first
SECTIONS = (
    NavSection("Leaderboard", "leaderboard"),
    NavSection("Tournaments", "tournaments"),
    NavSection("Live", "live"),
    NavSection("Matches", "matches"),
    NavSection("Play", "play"),
    NavSection("Enter a bot", "enter"),
    NavSection("Rules", "rules"),
    NavSection("API", "api"),
)
ROUTERS = (
    visitors.router,
    results.router,
    watching.router,
    playing.router,
    rules.router,
    tournaments.router,
    room.router,
    owners.router,
    uploads.router,
    bots.router,
    organising.router,
    api.router,
    api.reference_router,
)


def arena_app(backend: Backend) -> FastAPI:
    """Every request passes the `Gate`. A route takes `TheVisit`."""
    manuals = rules.with_manuals(backend.config.all_pools.values())
    app = base_app(Site(backend.config.name, SECTIONS, manuals=manuals))
    app.state.backend = backend
    app.add_exception_handler(visitors.SignInNeeded, visitors.ask_to_sign_in)
    app.add_middleware(Gate, backend=backend)
    app.add_middleware(BotsFirst)
    relay, path = RpcRelay(backend), RPC_PATH + "/{service}/{method}"
    app.router.add_route(path, relay.post, ["POST"], include_in_schema=False)
    app.router.add_websocket_route(path, relay.socket)
    app.router.add_route("/metrics", Metrics(backend).answer, include_in_schema=False)
    for router in ROUTERS:
        app.include_router(router)
    return app


def server_settings(backend: Backend) -> uvicorn.Config:
    config = backend.config
    return uvicorn.Config(
        arena_app(backend),
        log_level="error",
        access_log=False,
        server_header=False,
        http=StallTimeoutProtocol,
        ws_ping_interval=PING_TIME,
        ws_ping_timeout=PING_TIME,
        ws_max_size=max(MOST_BODY_BYTES, config.limits.message_bytes),
        ws_per_message_deflate=False,
        forwarded_allow_ips=os.environ.get("FORWARDED_ALLOW_IPS", _LOCAL_PROXIES),
        ssl_certfile=config.server.certificate,
        ssl_keyfile=config.server.key,
        limit_concurrency=MOST_CONNECTIONS,
    )
