"""The site as `arena serve` runs it."""

import socket
import ssl

import httpx

from tests.private_ca import issue
from tests.processes import all_ended
from tests.waiting import PATIENCE, eventually


def leaderboard(served):
    url = f"{served.site}/api/v1/leaderboard?game=handmaiden"
    return httpx.get(url, timeout=PATIENCE, trust_env=False).json()


def test_the_site_comes_back_on_the_same_port_and_ends_with_the_arena(shell):
    served = shell.serve("--no-house-bots")
    assert leaderboard(served) == {"rows": []}
    [first] = served.descendants()
    first.kill()
    served.expect("the site ended")

    assert leaderboard(served) == {"rows": []}
    [second] = served.descendants()
    served.process.kill()
    eventually(lambda: all_ended([second]))


def test_a_port_in_use_is_refused_at_start(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = shell.refused("serve", "--data", "data", "--port", 0, "--http-port", port)
    assert f"port {port}" in message
    assert "--http-port" in message


def test_the_site_uses_the_arenas_certificate_and_marks_its_cookie_secure(shell, tmp_path):
    pems = issue(tmp_path, "localhost")
    toml = f"[server]\nhost = 'localhost'\ncertificate = '{pems.cert}'\nkey = '{pems.key}'"
    served = shell.serve("--no-house-bots", toml=toml)
    assert served.site.startswith("https://localhost:")
    trust = ssl.create_default_context(cafile=pems.ca)
    with httpx.Client(verify=trust, timeout=PATIENCE, trust_env=False) as http:
        reply = http.post(f"{served.site}/sign-in", data={"token": served.admin_token})
        assert "Secure" in reply.headers["set-cookie"]
        assert http.get(f"{served.site}/api/v1/live").json() == {"tables": []}
    assert served.admin_token not in served.output
