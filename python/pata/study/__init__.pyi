from ._batches import Batch as Batch
from ._choosing import choose as choose
from ._commands import (
    forget_sheet as forget_sheet,
    open_without_choosing as open_without_choosing,
    study_from as study_from,
    suggestions as suggestions,
    tell_sheets as tell_sheets,
)
from ._file import StudyFile as StudyFile
from ._goal_scales import (
    Scales as Scales,
    goals_on_scale as goals_on_scale,
    warn_of_percent as warn_of_percent,
)
from ._ledger import Entry as Entry, Event as Event, Ledger as Ledger
from ._metrics import (
    Scores as Scores,
    errors_of as errors_of,
    output_scale as output_scale,
    score_errors as score_errors,
    score_forecasts as score_forecasts,
    score_tasks as score_tasks,
)
from ._options import Options as Options
from ._rows import RunCache as RunCache
from ._setup import Setup as Setup
from ._sheets import Changes as Changes, SheetTasks as SheetTasks, events_of as events_of
from ._state import State as State
from ._stopping import Stop as Stop, check_stop as check_stop
from ._study import (
    MOST_FAILURES as MOST_FAILURES,
    Study as Study,
    ask_picks as ask_picks,
    attempt as attempt,
)
from ._validation import (
    HeldOut as HeldOut,
    Validation as Validation,
    held_out_predictions as held_out_predictions,
    score_rows as score_rows,
    validate as validate,
)
from ._view import StudyReader as StudyReader, best_rows as best_rows, state_of as state_of
