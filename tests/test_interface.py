"""What users may rely on, and what describes it."""

import ast
from importlib import import_module
from pathlib import Path

import interface
import pata
from pata.gp import _native

ROOT = Path(__file__).parents[1]


def test_the_public_interface_is_the_recorded_one():
    recorded = set((ROOT / "tests/fixtures/interface.txt").read_text().splitlines())
    found = set(interface.lines())
    assert not recorded - found, "these are promised, and programs that use them may break"
    assert not found - recorded, "these are new promises; record them, or make them private"


def test_the_reference_has_every_public_name():
    shown = set((ROOT / "docs/api.md").read_text().splitlines())
    names = {
        f"{name}.{part}" for name in interface.PACKAGES for part in import_module(name).__all__
    }
    assert {name for name in names if f"::: {name}" not in shown} == set(interface.PACKAGES[1:])


def test_the_stub_names_what_the_compiled_core_has():
    def compare(nodes, owner):
        named = {
            node.name: node for node in nodes if not getattr(node, "name", "_").startswith("_")
        }
        assert set(named) == {name for name in vars(owner) if not name.startswith("_")}
        for name, node in named.items():
            if isinstance(node, ast.ClassDef):
                compare(node.body, getattr(owner, name))

    compare(ast.parse((ROOT / "python/pata/gp/_core_baseline.pyi").read_text()).body, _native.core)


def test_the_version_is_the_same_everywhere():
    assert f'\nversion = "{pata.__version__}"\n' in (ROOT / "pyproject.toml").read_text()
    assert f"\nversion: {pata.__version__}\n" in (ROOT / "CITATION.cff").read_text()
