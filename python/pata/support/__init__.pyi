from ._archive import (
    Record as Record,
    decoding as decoding,
    pack as pack,
    read_model as read_model,
    to_json as to_json,
    unpack as unpack,
    write_model as write_model,
)
from ._arrays import (
    offset_and_scale as offset_and_scale,
    spread_rows as spread_rows,
    stretches as stretches,
)
from ._blas import linear_algebra as linear_algebra, one_blas_thread as one_blas_thread
from ._checks import (
    Array as Array,
    Indices as Indices,
    Mask as Mask,
    as_array as as_array,
    as_count as as_count,
    as_flag as as_flag,
    as_list as as_list,
    as_matrix as as_matrix,
    as_number as as_number,
    as_option as as_option,
    did_you_mean as did_you_mean,
    frozen_copy as frozen_copy,
    has_methods as has_methods,
    is_number as is_number,
    listing as listing,
    place as place,
    require as require,
    require_same_rows as require_same_rows,
)
from ._errors import (
    DataWarning as DataWarning,
    DivergedError as DivergedError,
    ExhaustedError as ExhaustedError,
    FitWarning as FitWarning,
    InputError as InputError,
    LabelWarning as LabelWarning,
    NumericalError as NumericalError,
    PataError as PataError,
    PataWarning as PataWarning,
    PredictionWarning as PredictionWarning,
    SettingWarning as SettingWarning,
    StorageError as StorageError,
    StorageWarning as StorageWarning,
    StudyWarning as StudyWarning,
    ValidationWarning as ValidationWarning,
    missing_extra as missing_extra,
    silenced as silenced,
    warn as warn,
)
from ._fields import Fields as Fields
from ._files import (
    as_path as as_path,
    is_sqlite as is_sqlite,
    make_folder as make_folder,
    read_bytes as read_bytes,
    read_json as read_json,
    require_format as require_format,
)
from ._forking import (
    ForkGate as ForkGate,
    ForkSafeLock as ForkSafeLock,
    in_forked_children as in_forked_children,
)
from ._functions import require_function as require_function, takes as takes
from ._names import (
    ColumnNames as ColumnNames,
    as_named_matrix as as_named_matrix,
    by_name as by_name,
    column_names as column_names,
    column_order as column_order,
    entry_names as entry_names,
    fold as fold,
    in_order as in_order,
    match_names as match_names,
    places_of as places_of,
    require_no_namesake as require_no_namesake,
)
from ._options import (
    Declared as Declared,
    Flag as Flag,
    assignments as assignments,
    flattened as flattened,
    option as option,
    takes_options as takes_options,
    typed_number as typed_number,
)
from ._prediction import (
    LEARNED_RATIO as LEARNED_RATIO,
    Z_95 as Z_95,
    Prediction as Prediction,
    finite_prediction as finite_prediction,
)
from ._progress import progress as progress, still_working as still_working
from ._stamps import (
    DAY as DAY,
    HOUR as HOUR,
    MINUTES_OR_MONTHS as MINUTES_OR_MONTHS,
    SECOND as SECOND,
    Stamps as Stamps,
    Ticks as Ticks,
    is_date as is_date,
    is_dotted as is_dotted,
    is_duration as is_duration,
    is_short as is_short,
    is_time_of_day as is_time_of_day,
    offset_of as offset_of,
    read_durations as read_durations,
    read_stamps as read_stamps,
    span_days as span_days,
    write_durations as write_durations,
    write_stamps as write_stamps,
)
from ._text import (
    ASSUMED_CODE_PAGE as ASSUMED_CODE_PAGE,
    decode as decode,
    decode_as as decode_as,
    may_be_garbled as may_be_garbled,
)
from ._writing import (
    remove_summary as remove_summary,
    require_writable as require_writable,
    write_file as write_file,
    write_json as write_json,
    write_summary as write_summary,
)
