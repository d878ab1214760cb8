"""Real web servers on loopback: an ASGI app on the test's own loop, nginx, and an HTTP proxy."""

import asyncio
import re
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn

from tests.processes import held_port
from tests.programs import ROOT, need
from tests.waiting import eventually, soon


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self):
        yield


@asynccontextmanager
async def serving(config, host="127.0.0.1", port=0):
    """Gives its port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, proto=socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        config.timeout_graceful_shutdown = 0.1
        server = _Server(config)
        task = asyncio.create_task(server.serve([listener]))
        try:
            await soon(lambda: server.started or task.done())
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await task


def documented(language, words):
    """The manual's first block of code that has these words."""
    manual = "".join(page.read_text("utf-8") for page in sorted((ROOT / "docs").glob("*.md")))
    blocks = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
    return next(block for block in blocks if words in block)


def documented_location(site):
    """The nginx settings that the manual gives, for a site at this URL."""
    return documented("nginx", "proxy_pass").replace("127.0.0.1:8080", site.partition("://")[2])


@contextmanager
def nginx(folder, location, tls=None):
    """With nginx's own time-outs. Gives its port."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    need(program, "install nginx")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    secure = f"ssl; ssl_certificate {tls.cert}; ssl_certificate_key {tls.key}" if tls else ""
    with held_port() as port:
        (settings := folder / f"nginx-{port}.conf").write_text(
            f"daemon off; master_process off; pid {folder}/{port}.pid; events {{}}"
            f" http {{ access_log off; {temporary}"
            f" server {{ listen 127.0.0.1:{port} {secure}; {location} }} }}"
        )
        with _running([program, "-e", "stderr", "-c", settings], port):
            yield port


@contextmanager
def http_proxy(folder):
    """Gives its URL, and the file in which it logs each request."""
    need(shutil.which("tinyproxy"), "install tinyproxy")
    with held_port() as port, (log := folder / "proxy.log").open("w") as output:
        (settings := folder / "proxy.conf").write_text(
            f"Port {port}\nListen 127.0.0.1\nLogLevel Connect\nBasicAuth ada hidden\n"
        )
        with _running(["tinyproxy", "-d", "-c", settings], port, output):
            yield f"http://ada:hidden@127.0.0.1:{port}", log


@contextmanager
def _running(words, port, output=None):
    def listens():
        assert process.poll() is None, f"{words[0]} has ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(words, stdout=output) as process:
        try:
            eventually(listens)
            yield
        finally:
            process.kill()
