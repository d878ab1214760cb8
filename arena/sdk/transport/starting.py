"""What an author pastes to start a bot, however it reaches the arena."""

from arena.protocol.network.channels import Address, host_port, is_loopback
from arena.protocol.network.web import is_url
from arena.sdk.webhooks.signing import SECRET_VARIABLE, secret_of


def starting_command(arena: Address, endpoint: str, token: str) -> str:
    """For a webhook, it is the variable to set on its host."""
    if not endpoint:
        return f"arena run bot.py --server {arena} --token {token}"
    if is_url(endpoint):
        return f"{SECRET_VARIABLE}={secret_of(token)}"
    address = Address.parse(endpoint)
    everywhere = "::" if ":" in address.host else "0.0.0.0"
    host = address.host if is_loopback(address.host) else everywhere
    trust = "" if is_loopback(host) else " --insecure"
    if address.tls:
        trust = " --cert CERT.pem --key KEY.pem"
    return (
        f"arena run bot.py --listen {host_port(host, address.port)} --endpoint {address}{trust}"
        f" --token {token}"
    )
