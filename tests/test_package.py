"""The public names, the layers, and a light start."""

import ast
import subprocess
import sys
from pathlib import Path

import luckiest

SOURCE = Path(luckiest.__file__).parent
LAYERS = [
    "_errors _times _ranges _report _lanes _planes _streams _parallel _longrun _student _ranks",
    "_panel _article",
    "_reading",
    "_metrics sharpe",
    "selection",
    "_comparison",
    "validation",
    "_audit",
    "_render",
    "_cli __main__",
]


def test_the_top_level_names():
    expected = """cscv compare audit read_csv as_panel Panel InputError sharpe_ratio sortino_ratio
    omega_ratio max_drawdown sharpe_report probabilistic_sharpe_ratio deflated_sharpe_ratio
    expected_max_sharpe min_track_record_length min_backtest_length PurgedKFold
    CombinatorialPurgedCV
    WalkForward dual_pass run_passes promote SelectionReport SharpeReport ComparisonReport
    PromotionReport AuditReport"""
    assert sorted(luckiest.__all__) == sorted(expected.split())
    assert all(getattr(luckiest, name).__name__ == name for name in luckiest.__all__)


def test_imports_follow_the_layers_and_need_only_the_standard_library():
    depth = {name: at for at, layer in enumerate(LAYERS) for name in layer.split()}
    upward, outside = set(), set()
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "__init__.py"}:
        own = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            for alias in node.names:
                top, *rest = f"{getattr(node, 'module', alias.name)}.{alias.name}".split(".")
                if top != "luckiest":
                    outside.add(top)
                elif depth.get(rest[0], 0) > depth[own]:
                    upward.add((own, rest[0]))
    assert upward == {("_report", "_render")}
    assert outside <= sys.stdlib_module_names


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
