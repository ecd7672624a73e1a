"""Checks an installed wheel: its files, and its core against NumPy."""

import argparse
import json
import platform
from importlib.metadata import files
from pathlib import Path

import numpy as np

import pata.gp
from pata.gp import _native


def check_files() -> None:
    names = {file.name for file in files("pata") or []}
    levels = _native.LEVELS if platform.machine() in ("x86_64", "AMD64") else ["baseline"]
    for level in levels:
        found = {Path(name).suffix for name in names if name.startswith(f"_core_{level}.")}
        assert found in ({".pyi", ".so"}, {".pyi", ".pyd"}), f"{level} has only {found}"
    missing = {"py.typed", "LICENSE", "NOTICE.md", "MPL-2.0.txt", "pybind11.txt"} - names
    assert not missing, f"the wheel lacks {missing}"


def check_core() -> None:
    x, new = np.random.default_rng(0).normal(size=(2, 70, 3))
    y = np.sin(x[:, :1])
    gram, cross = (np.exp(-0.5 * ((a[:, None] - x) ** 2).sum(axis=2)) for a in (x, new))
    weights = np.linalg.solve(gram + 0.1 * np.eye(len(x)), cross.T).T
    gp = pata.gp.Posterior.exact(x, y, lengthscales=1, signal_variance=1, noise_variance=0.1)
    variance = 1 - (weights * cross).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(gp.predict(new), (weights @ y, variance), atol=1e-10)
    matched = gp.moment_match(new, np.tile(1e-12 * np.eye(3), (len(new), 1, 1)))
    np.testing.assert_allclose(matched[1][:, 0], variance, atol=1e-9)
    assert (gp.variance_reduction(new, x) > 0).all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", help="the CPU level that must have been chosen")
    parser.add_argument("--results", type=Path, help="of the default cart-pole run")
    options = parser.parse_args()
    assert options.level in (None, _native.level), f"{_native.level} was chosen"
    check_files()
    check_core()
    if options.results:
        last = json.loads(options.results.read_text())["rounds"][8]
        assert last["nrmse"] < 0.02, last
    print(f"The wheel works at the level {_native.level}.")


if __name__ == "__main__":
    main()
