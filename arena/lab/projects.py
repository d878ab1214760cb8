"""New projects, copied from arena/templates with the project's name filled in.

A line that ends in `[cards]` or `[no cards]` is only for a game of that kind.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from shutil import copyfile

import sample_bots
from arena import v1
from arena.competition.names import check_name
from arena.files.text import source_name
from arena.settings.samples import usual
from engine import BaseGame, InputError, game_names
from engine.text import quote, shell_word

TEMPLATES = Path(__file__).parents[1] / "templates"
JAVASCRIPT = Path(sample_bots.__file__).with_name("javascript")
MAX_GAME_NAME = 32

_GAME_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Toolchain:
    """How a `stdio:` starter is built and run."""

    play_file: str
    build: tuple[str, ...]
    run: str
    needs: str


TOOLCHAINS = {
    "go": Toolchain(
        "bot.go",
        ("go build -buildvcs=false",),
        "./bot",
        "It needs Go 1.19 or newer. On Debian or Ubuntu: `apt install golang-go`.",
    ),
    "java": Toolchain(
        "Bot.java",
        (
            "javac -cp gson.jar:/usr/share/java/gson.jar -d classes *.java",
            "jar cfm bot.jar manifest.txt -C classes .",
        ),
        "java -jar bot.jar",
        "It needs Java 11 or newer, and Gson. On Debian or Ubuntu:\n"
        "`apt install default-jdk-headless libgoogle-gson-java`. Elsewhere, save Gson's jar in\n"
        "this folder as `gson.jar`, and build with `-cp gson.jar`.",
    ),
    "cpp": Toolchain(
        "bot.cpp",
        ("g++ -std=c++17 -O2 -I. -o bot *.cpp",),
        "./bot",
        "It needs a C++17 compiler, and nlohmann/json. On Debian or Ubuntu:\n"
        "`apt install g++ nlohmann-json3-dev`. Elsewhere, save that library's single header in\n"
        "this folder as `nlohmann/json.hpp`.",
    ),
}


def new_bot(folder: Path, language: str, game: BaseGame, rules: str = "") -> list[Path]:
    """Make a bot's project, named after its folder. Returns the files that it wrote.

    `rules` is the path from there to a game in one file.
    """
    name = check_name(folder.resolve().name, "bot name")
    words = {"my-bot": shell_word(name), "a-game": game.name, "some-samples": rivals(game)}
    words |= {
        '"the-rules-in-python"': json.dumps(rules or game.name, ensure_ascii=False),
        "the-rules": shell_word(rules or game.name),
    }
    files = _template(language, words)
    if tools := TOOLCHAINS.get(language):
        words |= {
            "the-play-file": tools.play_file,
            "what-it-needs": tools.needs,
            "the-build-steps": "\n".join(tools.build),
            "the-build-command": " && ".join(tools.build),
            "the-run-command": tools.run,
        }
        files |= _template("stdio", words)
    if language == "node":
        for path in sorted([*JAVASCRIPT.glob("*.js"), JAVASCRIPT / "package.json"]):
            files[path.name] = path.read_text("utf-8")
    if game.edition:
        files |= _template(f"no-cards/{language}", words)
    other = re.escape("[cards]" if game.edition else "[no cards]")
    marked = re.compile(rf"(?m)^.*{other}\n|(?: +//)? \[(?:no )?cards\]$")
    written = _write(folder, {name: marked.sub("", text) for name, text in files.items()})
    return written + (write_definitions(folder / "proto") if language == "node" else [])


def first_steps(language: str, game: BaseGame, rules: str = "") -> list[str]:
    """The commands that make a new project play, from inside its folder."""
    steps, bot = (["npm install"], '"cmd:node main.js"') if language == "node" else ([], "bot.py")
    if tools := TOOLCHAINS.get(language):
        steps, bot = list(tools.build), f'"stdio:{tools.run}"'
    return [*steps, f"arena play {bot} {rivals(game)} --game {shell_word(rules or game.name)}"]


def rivals(game: BaseGame) -> str:
    """Sample bots for the other seats of a game's usual table."""
    return " ".join(islice(cycle(usual(game.setup()).rivals), game.default_seats - 1))


def new_game(folder: Path) -> list[Path]:
    """Make a game's package, named after its folder. Returns the files that it wrote."""
    name = game_name(folder)
    return _write(folder, _game_template("game", name, f"{name.replace('-', '_')}_game"))


def new_rules(file: Path) -> list[Path]:
    """Make a game in one file, named after it."""
    [text] = _game_template("rules", game_name(file.with_suffix("")), file.stem).values()
    return _write(file.parent, {file.name: text})


def _game_template(template: str, name: str, module: str) -> dict[str, str]:
    if name in game_names():
        raise InputError(f"a game named {quote(name)} is installed already; choose another name")
    title = name.replace("-", " ").title()
    return _template(template, {"my-game": name, "my_game": module, "My Game": title})


def game_name(folder: Path) -> str:
    """What `--game` will call the game in a folder: `Oh Hell` gives `oh-hell`."""
    given = folder.resolve().name
    name = re.sub(r"[ _]", "-", given.lower())
    if len(name) > MAX_GAME_NAME or not _GAME_NAME.fullmatch(name):
        raise InputError(
            f"game name {quote(given)}: use up to {MAX_GAME_NAME} Latin letters, digits and"
            " single hyphens, starting with a letter"
        )
    return name


def write_definitions(folder: Path) -> list[Path]:
    """Write the .proto files under a folder, which is then what `protoc -I` takes."""
    # A wheel has them beside the generated code, and a source tree in proto/.
    generated, package = Path(v1.__file__).parent, Path("arena", "v1")
    in_tree = generated.parents[1] / "proto" / package
    sources = sorted(generated.glob("*.proto")) or sorted(in_tree.glob("*.proto"))
    try:
        (folder / package).mkdir(parents=True, exist_ok=True)
        return [copyfile(source, folder / package / source.name) for source in sources]
    except OSError as error:
        why = error.strerror or error
        raise InputError(f"cannot write {error.filename or folder}: {why}") from None


def _template(name: str, words: Mapping[str, str]) -> dict[str, str]:
    """The text of each file, by its path in the project."""
    placeholder, root = re.compile("|".join(words)), TEMPLATES / name

    def filled(text: str) -> str:
        return placeholder.sub(lambda found: words[found[0]], text)

    return {
        filled(path.relative_to(root).as_posix()): filled(path.read_text("utf-8"))
        for path in sorted(root.rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__"
    }


def _write(folder: Path, files: Mapping[str, str]) -> list[Path]:
    paths = [folder / name for name in files]
    try:
        for path in paths:
            if path.exists():
                raise InputError(f"{source_name(path)} exists already; choose another name")
        for path, text in zip(paths, files.values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{source_name(folder)}: cannot write there ({error.strerror})") from None
    return paths
