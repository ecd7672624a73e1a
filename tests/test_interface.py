"""What users may rely on, and what describes it."""

import ast
import re
from importlib import import_module
from pathlib import Path

import interface
import pata
from pata.gp import _native

ROOT = Path(__file__).parents[1]
PACKAGES = ["pata", *(f"pata.{name}" for name in ("gp", "envs", "experiments", "report", "aplv"))]


def unexplained(released, today, changelog):
    """What the manual no longer shows, unless the changelog names both it and what it was of."""
    quoted = [set(re.findall(r"[\w-]+", code)) for code in re.findall(r"`([^`]+)`", changelog)]
    words = {
        line: set(re.findall(r"(?<![\w-])-*[A-Za-z][\w-]*", line.split("=")[0])[-2:])
        for line in set(released) - set(today)
    }
    return [line for line, own in words.items() if not any(own <= code for code in quoted)]


def test_what_the_released_manual_showed_works_or_has_an_upgrade_step():
    released = (ROOT / "tests/fixtures/interface.txt").read_text().splitlines()
    changes = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split("\n## ")[1]
    assert unexplained(released, interface.lines(), changes) == []


def test_a_break_without_an_upgrade_step_is_found():
    released = ["pata.Study(*, seed=None)", "pata suggest --pool", "pata.Study.ask"]
    assert unexplained(released, [*released, "pata.Study.more"], "") == []
    assert unexplained(released, released[1:], "`seed` and `Study`") == released[:1]
    assert unexplained(released, released[2:], "`Study(seed=)`, `pata suggest --pool`") == []


def test_the_reference_has_every_public_name():
    names = {f"{name}.{part}" for name in PACKAGES for part in import_module(name).__all__}
    assert names - set(interface.documented()) == set(PACKAGES[1:])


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
