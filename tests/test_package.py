"""The public names, the layers, and a light start."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import luckiest

SOURCE = Path(luckiest.__file__).parent
LAYERS = [
    "_core",
    "_numerics",
    "data",
    "_sweep",
    "sharpe",
    "selection",
    "search",
    "comparison",
    "_outlook",
    "validation",
    "_audit",
    "_render",
    "_cli",
]


def imports():
    """The package of each source file, with each dotted name that it imports."""
    for path in SOURCE.glob("*/**/*.py"):
        own = path.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((own, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((own, [*node.module.split("."), alias.name]) for alias in node.names)


def crossings():
    """Imports of one layer by another: the user, the layer used, and the path within it."""
    for own, (top, *path) in imports():
        if top == "luckiest" and path[0] not in (own, "__version__"):
            yield own, path[0], path[1:]


def test_no_module_lies_loose_at_the_top():
    assert {path.name for path in SOURCE.glob("*.py")} == {"__init__.py", "__main__.py"}
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} <= set(LAYERS)


def test_a_layer_uses_only_those_before_it_except_to_display_a_report():
    upward = {(own, used) for own, used, _ in crossings() if LAYERS.index(used) > LAYERS.index(own)}
    assert upward == {("_core", "_render")}


def test_a_layer_is_used_only_through_its_init():
    for own, used, path in crossings():
        assert len(path) == 1 and not path[0].startswith("_"), f"{own} reaches into {used}: {path}"


def test_only_the_standard_library_is_needed():
    assert {name[0] for _, name in imports()} - {"luckiest"} <= sys.stdlib_module_names


def test_every_public_name_can_be_imported():
    assert all(hasattr(luckiest, name) for name in luckiest.__all__)
    for layer in SOURCE.glob("[a-z]*/__init__.py"):
        package = getattr(luckiest, layer.parent.name)
        assert all(hasattr(package, name) for name in package.__all__)
    assert not hasattr(luckiest, "nothing") and not hasattr(luckiest.sharpe, "math")


def test_a_name_that_loads_on_use_is_the_one_that_type_checkers_see():
    for init in SOURCE.glob("*/__init__.py"):
        package = import_module(f"luckiest.{init.parent.name}")
        for node in ast.walk(ast.parse(init.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(package.__name__):
                declared = import_module(node.module)
                for alias in node.names if hasattr(package, "__getattr__") else ():
                    assert getattr(package, alias.name) is getattr(declared, alias.name)


def test_importing_loads_nothing_heavy():
    script = (
        "import sys; before = set(sys.modules); from luckiest import *; print(*set(sys.modules) -"
        " before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "luckiest._audit" in loaded
    assert {
        "concurrent.futures",
        "multiprocessing",
        "gzip",
        "html",
        "importlib.metadata",
    }.isdisjoint(loaded)
