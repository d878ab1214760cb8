"""An arena's whole site, put together."""

from fastapi import FastAPI

from arena.protocol.network.web import RPC_PATH
from arena.web import api, rules
from arena.web.backend import Backend
from arena.web.entering import bots, owners, uploads
from arena.web.http import visitors
from arena.web.http.app import base_app
from arena.web.http.bots_first import BotsFirst
from arena.web.http.gate import Gate
from arena.web.http.metrics import Metrics
from arena.web.http.rpc_relay import RpcRelay
from arena.web.live import playing, watching
from arena.web.organising import routes as organising
from arena.web.results import routes as results
from arena.web.site import NavSection, Site
from arena.web.tournaments import room
from arena.web.tournaments import routes as tournaments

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
