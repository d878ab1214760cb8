"""Programs that some tests need, and that a machine may lack."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
JAVASCRIPT = ROOT / "sample_bots" / "javascript"
PYTHON = f"{shlex.quote(sys.executable)} -S"


def need(found, remedy):
    if not found:
        (pytest.fail if os.environ.get("ARENA_REQUIRE_ALL") == "1" else pytest.skip)(remedy)


def need_javascript_bot():
    need(shutil.which("node") and (JAVASCRIPT / "node_modules").is_dir(), "run: make node")


def need_bubblewrap():
    need(shutil.which("bwrap"), "install bubblewrap")
