"""A class in teams, by the commands alone."""

import csv
from pathlib import Path

import pytest

from arena.client import logins
from arena.protocol.network.channels import Address

CLASS = "Name,Email,Team,Section,Grade\nAnn Lee,a@x.org,Red,A,71\nBob Ray,b@x.org,{},B,64\n"


@pytest.mark.long
def test_a_class_is_imported_runs_a_bot_from_two_machines_moves_and_is_erased(shell, arena, ask):
    served = shell.serve("--no-house-bots", toml='[pools.handmaiden]\ngame = "handmaiden"')
    data, server = ("--data", served.data), ("--server", served.address)
    Path("class.csv").write_text(CLASS.format("Red"))
    said = arena("admin", "roster", "class.csv", "--division", "section", *data)
    assert "2 members of 1 owner" in said.out
    assert 'not used: "Grade"' in said.err
    ann, bob = csv.DictReader(Path("class-tokens.csv").read_text("utf-8-sig").splitlines())
    assert (ann["owner"], bob["owner"], ann["token"] == bob["token"]) == ("Red", "Red", False)

    anns = ask("submit", "ace", "--game", "handmaiden", "--token", ann["token"], *server)["token"]
    arena("logout", *server)
    arena("login", "--token", bob["token"], *server)
    shell.start("run", "low").expect("own token for version 1[\\s\\S]*Connected as ace")
    assert logins.saved_bot(Address.parse(served.address), "ace", None, "").token != anns
    assert "v1 by Ann Lee" in arena("bots").out
    shell.start("run", "low", "--token", anns, *server).expect("Connected as ace")

    arena("rotate", "ace", "--yes", "--token", ann["token"], *server)
    logins.save(Address.parse(served.address), logins.Holder.BOT, anns, "ace", "handmaiden", "", 1)
    shell.start("run", "low").expect("own token for version 1[\\s\\S]*Connected as ace")

    Path("class.csv").write_text(CLASS.format(""))
    asked = arena("admin", "roster", "class.csv", *data, code=2).err
    assert all(each in asked for each in ('"Bob Ray" leaves "Red"', '"Red" keeps', "--yes"))
    assert len(ask("bots")) == 1
    arena("admin", "roster", "class.csv", "--yes", *data)
    assert ask("bots") == []

    assert "Ann Lee" in arena("admin", "erase-roster", *data, code=2).out
    assert "Erased 2 people and 1 team" in arena("admin", "erase-roster", "--yes", *data).out
    assert "Lee" not in arena("admin", "owners", *data).out


def test_a_column_of_groups_makes_teams_only_when_told(shell, arena, ask):
    data = "--data", shell.serve("--no-house-bots").data
    Path("class.csv").write_text("Name,Group Name\nAnn Lee,Lab 1\nBob Ray,Lab 1\n")
    assert '--column "team=Group Name"' in arena("admin", "roster", "class.csv", *data).err
    assert len(ask("admin", "owners", *data)) == 2
    arena("admin", "roster", "class.csv", "--column", "team=Group Name", "--yes", *data)
    assert [owner["owner"] for owner in ask("admin", "owners", *data)] == ["Lab 1"]
