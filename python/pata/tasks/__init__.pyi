from ._amounts import (
    CLOCKS as CLOCKS,
    SHORT_FORMS as SHORT_FORMS,
    Amount as Amount,
    Notation as Notation,
    Notations as Notations,
    amount_in as amount_in,
    converted as converted,
    dimension as dimension,
    duration_as_text as duration_as_text,
    unit_ratio as unit_ratio,
)
from ._amounts_in_rules import (
    uses_units as uses_units,
    warn_of_mixed_units as warn_of_mixed_units,
    with_bare_numbers as with_bare_numbers,
)
from ._canonical import CanonicalOrder as CanonicalOrder
from ._constraints import Constraints as Constraints
from ._expressions import Expression as Expression, token_pattern as token_pattern
from ._family import (
    Family as Family,
    as_probe as as_probe,
    checked_configs as checked_configs,
    checked_tasks as checked_tasks,
    listed_tasks as listed_tasks,
)
from ._kind import (
    MOST_TASK_ROWS as MOST_TASK_ROWS,
    Data as Data,
    Kind as Kind,
    Layout as Layout,
    Names as Names,
    Origin as Origin,
    Probe as Probe,
    checked_task as checked_task,
    kind_of as kind_of,
    latest_runs as latest_runs,
    layout_of as layout_of,
    origin_of as origin_of,
    placed as placed,
    require_complete as require_complete,
    require_task_rows as require_task_rows,
    runs_of as runs_of,
)
from ._limits import with_limits_valued as with_limits_valued
from ._outcome import Outcome as Outcome, OutcomeKind as OutcomeKind
from ._parameters import (
    Choice as Choice,
    Dose as Dose,
    Integer as Integer,
    Parameter as Parameter,
    Real as Real,
    has_even_levels as has_even_levels,
    is_fixed_number as is_fixed_number,
    level_count as level_count,
    log_offset as log_offset,
    settable as settable,
    step_size as step_size,
)
from ._recording import (
    Recording as Recording,
    RecordingKind as RecordingKind,
    forecast_windows as forecast_windows,
    named_recording as named_recording,
    part_of as part_of,
    planned as planned,
    unwrapped as unwrapped,
    with_readings as with_readings,
    wraps as wraps,
)
from ._records import (
    data_archive as data_archive,
    layout_record as layout_record,
    names_record as names_record,
    probe_record as probe_record,
    read_data as read_data,
    read_layout as read_layout,
    read_names as read_names,
    read_probe as read_probe,
    read_schema as read_schema,
    read_space as read_space,
    read_sum as read_sum,
    schema_record as schema_record,
    space_record as space_record,
)
from ._rounding import (
    THREE_DIGITS as THREE_DIGITS,
    WEIGHING_ERROR as WEIGHING_ERROR,
    decimal_rounding_errors as decimal_rounding_errors,
)
from ._rules import Rules as Rules
from ._runs import as_data as as_data
from ._samples import (
    Samples as Samples,
    SamplesKind as SamplesKind,
    cell_name as cell_name,
    named_samples as named_samples,
    with_y as with_y,
)
from ._schema import Config as Config, Schema as Schema, describe as describe
from ._slips import has_a_word as has_a_word, slips as slips
from ._space import (
    Pool as Pool,
    Space as Space,
    as_rows as as_rows,
    as_space as as_space,
    is_feasible as is_feasible,
    pool_within as pool_within,
    rules_of as rules_of,
    schema_of as schema_of,
)
from ._task import Task as Task
from ._trajectory import (
    Trajectory as Trajectory,
    TrajectoryKind as TrajectoryKind,
    step_inputs as step_inputs,
    unwrapped_trajectory as unwrapped_trajectory,
    without_wraps as without_wraps,
)
