"""What to call this machine in an address that is shown to others."""

import socket
from ipaddress import ip_address


def name_for_others(host: str) -> str:
    """For a server that listens on `host`, which may mean every address of this machine."""
    if host not in ("0.0.0.0", "::"):
        return host
    name = socket.gethostname()
    try:
        socket.getaddrinfo(name, None)
    except (OSError, UnicodeError):  # a Mac or a laptop often has a name that nothing resolves
        return _network_address() or "localhost"
    return name


def _network_address() -> str | None:
    import psutil

    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    for name, addresses in psutil.net_if_addrs().items():
        for found in addresses:
            if name in working and found.family == socket.AF_INET:
                address = ip_address(found.address)
                if not (address.is_loopback or address.is_link_local):
                    return found.address
    return None
