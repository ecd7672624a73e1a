"""Which system should I measure next? Active task acquisition with Gaussian processes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pata._errors import PataError, PataWarning

if TYPE_CHECKING:
    from pata import aplv, envs, experiments, gp, report
    from pata._prediction import Prediction
    from pata.acquisition._secs import SECS
    from pata.acquisition._tactic import Tactic
    from pata.gp._native import set_num_threads
    from pata.models._meta_gp import MetaGP
    from pata.study._stopping import Stop
    from pata.study._study import Study
    from pata.tables._table import Table
    from pata.tasks._data import Samples, Trajectory
    from pata.tasks._parameters import Choice, Integer, Real
    from pata.tasks._space import Pool, Space

__version__ = "0.1.0"

__all__ = [
    "SECS",
    "Choice",
    "Integer",
    "MetaGP",
    "PataError",
    "PataWarning",
    "Pool",
    "Prediction",
    "Real",
    "Samples",
    "Space",
    "Stop",
    "Study",
    "Table",
    "Tactic",
    "Trajectory",
    "aplv",
    "envs",
    "experiments",
    "gp",
    "report",
    "set_num_threads",
]

# Names load on first use, so that `import pata` pulls in neither PyTorch nor MuJoCo.
_HOMES = {
    "Choice": "tasks._parameters",
    "Integer": "tasks._parameters",
    "MetaGP": "models._meta_gp",
    "Pool": "tasks._space",
    "Prediction": "_prediction",
    "Real": "tasks._parameters",
    "SECS": "acquisition._secs",
    "Stop": "study._stopping",
    "Samples": "tasks._data",
    "Space": "tasks._space",
    "Study": "study._study",
    "Table": "tables._table",
    "Tactic": "acquisition._tactic",
    "Trajectory": "tasks._data",
    "set_num_threads": "gp._native",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"pata.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"pata.{name}")
    raise AttributeError(f"module 'pata' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
