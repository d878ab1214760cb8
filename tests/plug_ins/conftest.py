from pathlib import Path

import pytest

from arena.protocol.codec import find_codec
from engine import find_game
from engine.registry import installed
from tests.processes import python

EXAMPLE = Path(__file__).parents[2] / "examples" / "kuhn-poker"


@pytest.fixture(scope="session")
def site_packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kuhn")
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    python(folder, "pip", *install, str(EXAMPLE))
    return folder / "site"


@pytest.fixture
def kuhn(site_packages, monkeypatch):
    """The example plug-in, installed for this process and its children."""
    monkeypatch.syspath_prepend(site_packages)
    monkeypatch.setenv("PYTHONPATH", str(site_packages))
    installed.cache_clear()
    yield find_game("kuhn-poker")
    for cached in (installed, find_codec):
        cached.cache_clear()
