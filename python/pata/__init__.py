"""Which system should I measure next? Active task acquisition with Gaussian processes."""

from typing import TYPE_CHECKING

from pata._lazy import on_first_use

if TYPE_CHECKING:
    from pata import aplv, envs, experiments, gp, report
    from pata._errors import PataError, PataWarning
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

__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "Choice": "tasks._parameters",
        "Integer": "tasks._parameters",
        "MetaGP": "models._meta_gp",
        "PataError": "_errors",
        "PataWarning": "_errors",
        "Pool": "tasks._space",
        "Prediction": "_prediction",
        "Real": "tasks._parameters",
        "SECS": "acquisition._secs",
        "Samples": "tasks._data",
        "Space": "tasks._space",
        "Stop": "study._stopping",
        "Study": "study._study",
        "Table": "tables._table",
        "Tactic": "acquisition._tactic",
        "Trajectory": "tasks._data",
        "aplv": None,
        "envs": None,
        "experiments": None,
        "gp": None,
        "report": None,
        "set_num_threads": "gp._native",
    },
)
