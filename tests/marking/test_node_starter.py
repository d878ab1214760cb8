"""The project that `arena new --lang node` makes speaks gRPC, and is marked all the same."""

import json
import re

import pytest

from arena.lab import projects
from engine import find_game
from tests.programs import JAVASCRIPT, need_bubblewrap, need_javascript_bot

# It prints the type of everything that it is handed, each time that it meets a new one.
TELLING = """
const seen = new Set();
function tell(path, value) {
  const fact = `<${path} ${Array.isArray(value) ? "array" : typeof value}>`;
  if (!seen.has(fact)) console.log(fact);
  seen.add(fact);
  if (typeof value !== "object") return;
  for (const [key, part] of Object.entries(value)) {
    if (!/^[_@]/.test(key)) tell(Array.isArray(value) ? `${path}[]` : `${path}.${key}`, part);
  }
}
export function move(turn, match) {
  if (match.history.length !== turn.firstEvent + turn.view.events.length) throw new Error();
  tell("turn", { ...turn, view: { ...turn.view, events: [] } });
  tell("match", { ...match, history: match.history.filter((e) => /dealt|played/.test(e.kind)) });
  return turn.legal[0];
}
"""


@pytest.mark.slow
def test_it_is_marked_and_its_move_is_handed_what_it_gets_in_an_arena(shell):
    need_bubblewrap()
    need_javascript_bot()
    for name in ("as-made", "telling"):
        projects.new_bot(shell.folder / "class" / name, "node", find_game("handmaiden"))
    shell.write("class/telling/bot.js", TELLING)
    terms = ("--game", "handmaiden", "--deals", 12)
    marked = shell.json("mark", "class", "--out", "marks", "--baseline", "low", *terms)["marks"]
    assert [(mark["problem"], mark["forfeited_deals"]) for mark in marked] == [(None, 0)] * 2
    logs = set(shell.folder.glob("marks/logs/*")) - set(shell.folder.glob("marks/logs/practice-*"))
    [log] = (json.loads(file.read_text())["log"] for file in logs)

    (shell.folder / "class/telling/node_modules").symlink_to(JAVASCRIPT / "node_modules")
    played = shell.run("play", "cmd:node class/telling/main.js", "low", "high", "random", *terms)
    in_an_arena = set(re.findall("<.*>", played.stdout + played.stderr))
    assert "<match.history[].played.card string>" in in_an_arena
    assert set(log.split("\n")) - {""} == in_an_arena
