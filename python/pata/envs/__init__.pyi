from ._control_task import ControlTask as ControlTask, Trial as Trial
from ._control_tasks import CONTROL_TASKS as CONTROL_TASKS
from ._controls import (
    Bounded as Bounded,
    Feedback as Feedback,
    Policy as Policy,
    alternating as alternating,
    check_controls as check_controls,
    control_limits as control_limits,
    try_out as try_out,
)
from ._function import from_function as from_function
from ._gymnasium import from_gymnasium as from_gymnasium
from ._mjcf import from_mjcf as from_mjcf
from ._mjcf_task import ModelFileTask as ModelFileTask
from ._model_files import ModelFiles as ModelFiles
from ._registered import from_registry as from_registry
from ._registry import (
    canonical_name as canonical_name,
    is_gymnasium_id as is_gymnasium_id,
    make as make,
    names as names,
)
from ._system import STEPS as STEPS, System as System, identity as identity, step_of as step_of
