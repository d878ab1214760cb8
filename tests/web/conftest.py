"""A real browser and real servers on loopback, for the site's tests."""

import shutil
import socket
import threading
from contextlib import ExitStack, closing

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from arena.web.http.stalls import StallTimeoutProtocol
from tests.programs import need
from tests.web.contest import Contest

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
PATIENCE_MS = 30_000


# Playwright keeps an event loop running in this thread, which would break any asyncio test that
# came after it. So the browser lasts for a module, and such a module has no async tests.
@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, BROWSERS)), None)
    need(found, "install Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture
def console_errors():
    """What `page` has logged. A test that expects an error checks it and clears the list."""
    return []


@pytest.fixture
def page(browser, console_errors):
    """A fresh page. The test fails on any console error, which includes a breach of the policy."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda m: m.type == "error" and console_errors.append(m.text))
        context.on("weberror", lambda error: console_errors.append(str(error.error)))
        yield context.new_page()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Look at the console before any server stops, since a page left open then logs errors."""
    yield
    if page := item.funcargs.get("page"):
        page.context.cookies()  # any call delivers the messages that are waiting
        assert item.funcargs["console_errors"] == []


@pytest.fixture
def serve():
    """`serve(app)` runs an app until the test ends, and gives its address with no final slash."""
    running = []

    def start(app):
        listener = socket.create_server(("127.0.0.1", 0))
        config = uvicorn.Config(
            app, http=StallTimeoutProtocol, log_config=None, timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        running.append((server, thread, listener))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        return address

    yield start
    for server, thread, listener in running:
        server.should_exit = True
        thread.join()
        listener.close()


@pytest.fixture
def open_contest(tmp_path, serve, monkeypatch):
    """Opens an arena and its site in this process, with the given `arena.toml`."""
    # The same cards every time, since a few deals end before a given seat has had a turn.
    for module in (
        "arena.sdk.seat",
        "arena.server.matches.participants",
        "arena.server.sources.guests",
    ):
        monkeypatch.setattr(f"{module}.fresh_secret", lambda: "5e" * 32)
    with ExitStack() as stack:
        yield lambda toml="": stack.enter_context(closing(Contest(tmp_path / "data", toml, serve)))


@pytest.fixture
def contest(open_contest):
    return open_contest()
