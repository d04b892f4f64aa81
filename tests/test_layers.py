"""The package's parts depend on each other in one direction, and only through names that are open."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import fastlp

ROOT = Path(fastlp.__file__).parent
TREES = {path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.rglob("*.py")}


def part_of(names):
    """A top-level module or package, except that the engine's are parts of their own."""
    return ".".join(names[:2] if names[0] == "engine" else names[:1]).removesuffix(".py")


def imported_parts(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                package, *names = ".".join(filter(None, [getattr(node, "module", None), alias.name])).split(
                    "."
                )
                if package == "fastlp" and names:
                    yield part_of(names)


def test_no_two_parts_import_each_other():
    needs = {}
    for path, tree in TREES.items():
        needs.setdefault(part_of(path.parts), set()).update(set(imported_parts(tree)) - {part_of(path.parts)})
    order = list(graphlib.TopologicalSorter(needs).static_order())
    assert (
        order.index("kernels")
        < order.index("engine.planning")
        < order.index("engine.cpu")
        < order.index("method")
    )


def test_no_file_uses_another_files_private_names():
    others = {"_replace", "_asdict", "_exit", "_adj", "_node"}  # Of other libraries.
    others |= {"_cache", "_getvalue", "_codegen", "_data_layout", "_module_pass_manager"}  # Of Numba.
    for path, tree in TREES.items():
        attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        own = {
            node.attr
            for node in attributes
            if isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
        }
        own |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        private = {
            node.attr for node in attributes if node.attr.startswith("_") and not node.attr.endswith("__")
        }
        assert private <= own | others, path


def test_no_two_classes_of_the_engine_share_a_name():
    trees = [tree for path, tree in TREES.items() if path.parts[0] in ("engine", "kernels")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
