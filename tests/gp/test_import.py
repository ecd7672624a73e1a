"""What importing pata.gp loads, and how the environment steers it."""

import os
import subprocess
import sys

import pytest

from pata import PataError
from pata.gp import _native

SCRIPT = """
import sys, pata
try:
    from pata.gp import Posterior, _native
except pata.PataError as error:
    print(error)
else:
    Posterior.exact([0], [1], lengthscales=1, signal_variance=1, noise_variance=1).emc([1])
    print({expression})
"""
CORES = "*[name for name in sys.modules if name.startswith('pata.gp._core_')]"


@pytest.fixture
def level():
    """Replaces the fixture that repeats each test: a new interpreter picks its own level."""


def in_new_interpreter(expression, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATA_")}
    command = [sys.executable, "-c", SCRIPT.format(expression=expression)]
    return subprocess.check_output(command, env=inherited | variables, text=True).strip()


def test_no_heavy_library_is_loaded():
    loaded = set(in_new_interpreter("*sys.modules").split())
    assert "numpy" in loaded
    assert not loaded & {"torch", "botorch", "scipy", "mujoco", "matplotlib", "pandas"}


def test_the_best_level_alone_is_loaded_by_default():
    best = max(_native.available_levels(), key=["baseline", "v3", "v4"].index)
    assert in_new_interpreter(CORES) == f"pata.gp._core_{best}"


@pytest.mark.parametrize("wanted", _native.available_levels())
def test_pata_cpu_picks_the_level(wanted):
    assert in_new_interpreter(CORES, PATA_CPU=wanted) == f"pata.gp._core_{wanted}"


def test_an_unknown_level_is_refused_with_the_options():
    message = in_new_interpreter(CORES, PATA_CPU="avx2")
    assert message.startswith("PATA_CPU is 'avx2'")
    assert "'baseline', 'v3', 'v4'" in message


def test_a_level_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setattr("pata.gp._cpu.supported_levels", lambda: ["baseline"])
    with pytest.raises(PataError, match=r"PATA_CPU asks for 'v3'.*only run 'baseline'$"):
        _native.load("v3")


def test_pata_num_threads_sets_the_thread_count():
    assert in_new_interpreter("_native.core.num_threads()", PATA_NUM_THREADS="37") == "37"


@pytest.mark.parametrize("value", ["0", "many"])
def test_a_bad_thread_count_is_refused(value):
    assert in_new_interpreter("", PATA_NUM_THREADS=value).startswith("PATA_NUM_THREADS is ")
