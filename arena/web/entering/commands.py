"""What an owner pastes into a terminal."""

from dataclasses import replace

from fastapi import Request

from arena.protocol.network.channels import Address
from arena.protocol.network.web import server_address
from arena.sdk.transport.listening import serving_command
from arena.web.backend import Backend
from engine import InputError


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


def starting_command(address: Address, endpoint: str, token: str) -> str:
    if endpoint:
        return serving_command(endpoint, token)
    return f"arena run bot.py --server {address} --token {token}"
