"""A package of pata uses only what the others export."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1] / "python" / "pata"
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))
STANDARD = {"_asdict", "_fields", "_replace", "_getframe", "_exit"}  # of Python's own library
STANDARD |= {"_y_train_mean", "_y_train_std"}  # scikit-learn has no public name for these.


def defined_names(nodes):
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield ast.unparse(node).removeprefix("self.")


def trespasses(package, sources):
    """Imports from inside another package, and private attributes that this one does not define."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    own = STANDARD | set(defined_names(nodes))
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                is_inside = len(parts) > 3 or any(part.startswith("_") for part in parts[2:])
                if parts[0] == "pata" and parts[1] != package and is_inside:
                    yield ".".join(parts)
        elif re.match("_[^_]", name := getattr(node, "attr", "")) and name not in own:
            yield ast.unparse(node)


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_keeps_out_of_the_others(package):
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / package).rglob("*.py")]
    assert list(trespasses(package, sources)) == []


@pytest.mark.parametrize(
    "line",
    [
        "from pata.models.core._task import Task",
        "from pata.gp import _native",
        "import pata.study._file",
        "study._journal.current()",
        "study._last = None",
    ],
)
def test_a_trespass_is_found(line):
    assert len(list(trespasses("report", [line, "from pata.report._html import page"]))) == 1


@pytest.mark.parametrize("package", PACKAGES)
def test_every_exported_name_loads(package):
    module = __import__(f"pata.{package}", fromlist=["*"])
    stubs = [ast.parse(path.read_text()) for path in (ROOT / package).glob("__init__.pyi")]
    names = [a.name for stub in stubs for line in stub.body for a in line.names]
    assert all(hasattr(module, name) for name in names)
    assert not stubs or set(module.__all__) <= set(names)
