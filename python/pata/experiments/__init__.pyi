from ._control import ControlStudy as ControlStudy, trial_on as trial_on
from ._folder import STUDY as STUDY, read_result as read_result
from ._own_system import KINDS as KINDS, as_ranges as as_ranges
from ._presets import resolve as resolve
from ._result import METRICS as METRICS, Result as Result, Round as Round
from ._run import Experiment as Experiment, run as run
from ._settings import FIELDS as FIELDS, checked as checked, own_name as own_name
from ._sweep import sweep as sweep
from ._sweep_folder import read_sweep as read_sweep
