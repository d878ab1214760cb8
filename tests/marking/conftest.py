import io
import zipfile

import pytest

from arena.marking.marking import Marking, MarkingRequest
from arena.marking.state import OtherOptions, PlayOptions
from arena.processes.sandbox import Isolation
from tests.programs import need_bubblewrap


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


@pytest.fixture
def look(tmp_path, zipped):
    """A dry run: each student's name and id, with their bot, or else the problem or the doubt."""

    def look(files, people=None, **more):
        (tmp_path / "in.zip").write_bytes(files if isinstance(files, bytes) else zipped(files))
        options = PlayOptions("handmaiden"), OtherOptions(class_list=people)
        paths = tmp_path / "in.zip", tmp_path / "out"
        request = MarkingRequest(*paths, *options, Isolation.NONE, **more)
        look.students = Marking(request, look.notes.append).look()
        return [
            (s.name, s.id, s.doubt or (s.hand_in and str(s.hand_in.launch or s.hand_in.problem)))
            for s in look.students
        ]

    look.notes = []
    return look


@pytest.fixture
def folder(tmp_path):
    """For a hand-in that plays under bubblewrap."""
    need_bubblewrap()
    (tmp_path / "ada").mkdir()
    return tmp_path / "ada"
