import io
import zipfile

import pytest


@pytest.fixture
def bot():
    """The text of a Python bot whose `move` runs these lines, and then takes the first move."""

    def bot(*lines, start="pass", name="B"):
        body = "".join(f"        {line}\n" for line in (*lines, "return turn.legal[0]"))
        return (
            f"import json, os, random, time\nfrom arena.sdk import Bot\nclass {name}(Bot):\n"
            f"    def on_match_start(self, match):\n        {start}\n"
            f"    def move(self, turn):\n{body}"
        )

    return bot


@pytest.fixture
def zipped():
    def zipped(files):
        with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return data.getvalue()

    return zipped
