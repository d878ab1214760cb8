"""`arena export --site`."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from arena.settings.config import Config
from arena.web.export import export_site
from arena.web.rules import with_manuals
from engine import InputError
from tests.web.contest import Cheap
from tests.web.organiser import Organiser


def test_an_exported_site_has_no_dead_link_and_nothing_private(contest, shell, tmp_path):
    players = contest.bots("careful", "../<b>", bot=Cheap, owner="Ada Lovelace")
    public = [contest.play(*players, deals=1, tournament="Cup").id for _ in range(3)]
    private = contest.play(*players, deals=1, private=True, tournament="Secret").id
    written = shell.json("export", "--data", "data", "--site", "out", "--replays", 2)
    assert (written["matches"], written["replays"]) == (3, 2)

    out = tmp_path / "out"
    lines = (out / "matches.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == public
    assert {page.stem for page in out.glob("matches/*.html")} == set(public[1:])
    for file in filter(Path.is_file, out.rglob("*")):
        text = file.read_text("utf-8")
        assert not re.search(f"{private}|Secret(?!</dt>)|Lovelace", text), file
        if file.suffix == ".html":
            assert "data-live" not in text
            for link in re.findall(r'(?:href|src)="([^"#]+)', text):
                assert (file.parent / link).resolve().is_relative_to(out)
                assert (file.parent / link).is_file(), (file, link)


@pytest.mark.parametrize("required", [True, False])
def test_an_export_says_if_it_shows_to_anyone_what_needed_sign_in(open_contest, arena, required):
    folder = open_contest().folder
    (folder / "arena.toml").write_text(f"[access]\nsign_in_required = {json.dumps(required)}")
    said = arena("export", "--data", folder, "--site", folder.with_name("out")).err
    assert ("the export has no sign-in" in said) == required


def test_an_export_replaces_an_earlier_one_and_nothing_else(contest, tmp_path):
    contest.play(*contest.bots("careful", "daring", bot=Cheap), deals=1)
    out = tmp_path / "out"
    export_site(contest.folder, out, 1, seat_views=True)
    assert {file.stem for file in out.glob("matches/*/deals/1/*")} == {"all", "0", "1"}
    (out / "CNAME").write_text("kept")
    export_site(contest.folder, out, 0)
    assert ((out / "matches").exists(), (out / "CNAME").exists()) == (False, True)

    for taken, why in ((contest.folder, "holds other files"), (out / "CNAME", "cannot write")):
        with pytest.raises(InputError, match=why):
            export_site(contest.folder, taken, 1)


def test_the_wheel_holds_each_games_manual(tmp_path):
    [wheel] = WheelBuilder(str(Path(__file__).parents[2])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        packed = {
            Path(name).stem for name in archive.namelist() if name.startswith("arena/web/manuals/")
        }
    assert (
        packed == set(with_manuals(Config().all_pools.values())) == {"farmer-henry", "handmaiden"}
    )


def test_after_a_close_the_start_page_leads_to_the_final_list(contest, tmp_path):
    contest.play(*contest.bots("heron", "kite", bot=Cheap), deals=1)
    Organiser(contest).act("close-season", pool="handmaiden", season="Autumn")
    assert "See how <bdi>Autumn</bdi> ended" in contest.get("/").text
    export_site(contest.folder, tmp_path / "public", replays=0)
    start = (tmp_path / "public/index.html").read_text("utf-8")
    assert "The final list" in start
    assert "<bdi>heron" in start


def test_a_tournament_keeps_its_deciding_replays_and_the_export_says_what_it_left_out(
    contest, tmp_path
):
    players, organiser = contest.bots("_a", "b", "c", "d", bot=Cheap), Organiser(contest)
    organiser.create("Spring cup", "_a", "b", "c", "d", format="knockout")
    organiser.wait_for("Spring cup")
    final = contest.get("/api/v1/tournaments/Spring cup/fixtures").json()["fixtures"][-1]
    newer = contest.play(*players[:2], deals=1).id
    export_site(contest.folder, out := tmp_path / "out", replays=0)
    assert (out / f"matches/{final['match_id']}.html").exists()
    assert not (out / f"matches/{newer}.html").exists()
    listing = (out / "matches.html").read_text("utf-8")
    every = (out / "matches.jsonl").read_text("utf-8").splitlines()
    left_out = len(every) - len([*out.glob("matches/*.html")])
    assert (
        f"has no replay of {left_out} match" in listing and "No match has finished" not in listing
    )

    # Jekyll's own rule: it drops a file or folder that starts with one of these.
    for file in out.rglob("*.html"):
        for link in re.findall(r'href="([^"#]+)', file.read_text("utf-8")):
            target = (file.parent / link).resolve()
            assert target.is_file(), (file, link)
            assert not [part for part in target.relative_to(out).parts if part[0] in "._#~"]
