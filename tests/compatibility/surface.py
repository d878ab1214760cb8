"""What the manual lets another program rely on, apart from protobuf, as short statements.

A release's statements must all stay true. More may be added.
"""

import ast
import dataclasses
import importlib
import inspect
import re
from enum import Enum
from types import SimpleNamespace

from arena.cli.reference import commands
from arena.settings.config import Config
from arena.settings.tournament_file import TournamentSettings
from arena.web.routes import arena_app

MODULES = (
    *("engine", "engine.suite", "engine.handmaiden", "engine.farmer_henry"),
    *("arena.sdk", "arena.lab", "arena.lab.encoding", "arena.lab.environment"),
    *("arena.protocol.codec", "arena.web.table.drawing"),
)
"""All that the docs, examples and templates import, apart from `arena.v1`, which buf checks."""


def surface():
    return sorted({*_python(), *_commands(), *_routes(), *_settings()})


def documented(statements, root):
    """Those whose names are shown by the manual, the examples or the starters under `root`."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    manual = "".join(p.read_text("utf-8") for p in pages if p.name != "architecture.md")
    code = re.findall(r"(?s:```.*?```)|`[^`\n]+`", manual)
    for folder in "examples", "sample_bots", "arena/templates":
        code += [path.read_text("utf-8") for path in (root / folder).rglob("*.py")]
    shown = set(re.findall(r"\w+", " ".join(code)))

    def is_shown(statement):
        subject, *rest = statement.split()
        if subject in ("GET", "POST"):
            path = re.sub(r"\{.*?\}", "[A-Z]+", rest[0])
            return rest[0].startswith("/api/") or (
                subject == "GET" and re.search(f"`{path}`", manual)
            )
        if "." not in subject or subject == "arena.toml":
            return True  # the reference has every command, and `arena init` every setting
        return {*subject.split("."), *rest[1:2] * (rest[:1] == ["takes"])} <= shown

    return list(filter(is_shown, statements))


def _public(module):
    """What it lists, or else what it defines."""
    source = ast.parse(inspect.getsource(module)).body
    constants = [node.targets[0] for node in source if isinstance(node, ast.Assign)]
    defined = [
        getattr(node, "name", None) or getattr(node, "id", "_") for node in source + constants
    ]
    return getattr(module, "__all__", [name for name in defined if not name.startswith("_")])


def _python():
    for module in map(importlib.import_module, MODULES):
        for name in _public(module):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if not getattr(value, "__module__", "").startswith(("engine", "arena")):
                continue
            if inspect.isfunction(value) or dataclasses.is_dataclass(value):
                yield from _parameters(path, value)
            if inspect.isclass(value):
                yield from _members(path, value)


def _members(path, cls):
    if issubclass(cls, Enum):
        yield from (f"{path}.{member.name} is {member.value!r}" for member in cls)
        return
    yield f"{path} must be given {sorted(getattr(cls, '__abstractmethods__', ()))}"
    own = [vars(base) for base in cls.__mro__ if base.__module__.startswith(("engine", "arena"))]
    for name in {name for names in own for name in [*names, *names.get("__annotations__", ())]}:
        if not name.startswith("_"):
            yield f"{path}.{name}"
            if inspect.isroutine(member := getattr(cls, name, None)):
                yield from _parameters(f"{path}.{name}", member)


def _parameters(path, function):
    parameters = inspect.signature(function).parameters.values()
    yield f"{path} needs {[p.name for p in parameters if p.default is p.empty]}"
    for position, p in enumerate(parameters):
        yield f"{path} takes {p.name}" + ("" if p.kind is p.KEYWORD_ONLY else f" at {position}")


def _commands():
    for words, command in commands():
        yield f"{words} needs {[p.opts[0] for p in command.params if p.required]}"
        yield from (f"{words} takes {flag}" for param in command.params for flag in param.opts)


def _routes():
    document = arena_app(SimpleNamespace(config=Config())).openapi()  # no route is called
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            given = route.get("parameters", ())
            yield f"{method.upper()} {path} needs {[p['name'] for p in given if p['required']]}"
            if path.startswith("/api/"):
                yield from (f"{method.upper()} {path} takes {p['name']}" for p in given)
                reply = route["responses"].get("200", {}).get("content", {})
                keys = _keys(reply.get("application/json", {}).get("schema", {}), document)
                yield from (f"{method.upper()} {path} gives {key}" for key in keys)


def _keys(schema, document):
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    for inner in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        yield from _keys(inner, document)
    for key, inner in schema.get("properties", {}).items():
        yield key
        yield from (f"{key}.{deeper}" for deeper in _keys(inner, document))


def _settings():
    for file, model in (("arena.toml", Config), ("tournament file", TournamentSettings)):
        schema = model.model_json_schema()
        yield from (f"{file} has {key}" for key in _toml_keys(schema, schema["$defs"]))


def _toml_keys(schema, definitions):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    tables = [*schema.get("patternProperties", {}).values(), *filter(None, [schema.get("items")])]
    for inner in [*schema.get("anyOf", ()), *tables]:
        yield from _toml_keys(inner, definitions)
    for key, inner in schema.get("properties", {}).items():
        yield key
        yield from (f"{key}.{deeper}" for deeper in _toml_keys(inner, definitions))
