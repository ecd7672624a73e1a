from . import aplv as aplv, envs as envs, experiments as experiments, gp as gp, report as report
from .acquisition import SECS as SECS, Tactic as Tactic
from .control import Controller as Controller
from .goals import Maximize as Maximize, Minimize as Minimize, Target as Target, Within as Within
from .gp import set_num_threads as set_num_threads
from .models import MetaGP as MetaGP
from .study import Stop as Stop, Study as Study
from .support import (
    DataWarning as DataWarning,
    FitWarning as FitWarning,
    LabelWarning as LabelWarning,
    PataError as PataError,
    PataWarning as PataWarning,
    Prediction as Prediction,
    PredictionWarning as PredictionWarning,
    SettingWarning as SettingWarning,
    StorageWarning as StorageWarning,
    StudyWarning as StudyWarning,
    ValidationWarning as ValidationWarning,
)
from .tables import Table as Table
from .tasks import (
    Choice as Choice,
    Integer as Integer,
    Pool as Pool,
    Real as Real,
    Recording as Recording,
    Samples as Samples,
    Space as Space,
    Trajectory as Trajectory,
)

__version__: str
