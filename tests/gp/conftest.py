import numpy as np
import pytest

from pata.gp import _native


@pytest.fixture(autouse=True, params=_native.available_levels())
def level(request, monkeypatch):
    """Runs a test on each build of the core. Each build has a thread count of its own."""
    core = _native.load(request.param)
    threads = core.num_threads()
    monkeypatch.setattr(_native, "core", core)
    core.set_num_threads(2)
    yield request.param
    core.set_num_threads(threads)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
