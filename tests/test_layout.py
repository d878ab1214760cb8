"""What docs/architecture.md says of the source's shape. import-linter checks the layers."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
SOURCE = [
    path
    for package in ("arena", "engine")
    for path in (ROOT / package).rglob("*.py")
    if not {"v1", "templates"} & set(path.relative_to(ROOT).parts)
]


def test_no_module_imports_itself_by_any_way_round():
    graph = grimp.build_graph("arena", "engine", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle


def test_a_class_name_means_one_thing():
    homes = defaultdict(list)
    for path in SOURCE:
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.name)
    # The referee's message, and the same turn as the SDK hands it to a bot.
    assert {name for name, paths in homes.items() if len(paths) > 1} == {"Turn"}


def test_no_message_advises_installing_the_package_by_a_name_that_is_not_published():
    advice = re.compile(r"pip install \W?card-arena")
    assert [path.name for path in SOURCE if advice.search(path.read_text("utf-8"))] == []
