"""Runs one configuration on a system, and records how it went."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pata._errors import InputError, PataError, warn
from pata.tasks._data import Data
from pata.tasks._schema import Config

if TYPE_CHECKING:
    from pata.study._study import Study

Measure = Callable[[Config], Data | None]
MOST_FAILURES = 20  # in a row; after that the fault is the system's, not the configurations'


def attempt(study: "Study", system: Measure, config: Config) -> bool:
    """Whether it gave a task. None is a failure, as is a `PataError` not about a bad value."""
    try:
        data, cause = system(dict(config)), "the system returned None"
    except InputError:
        raise
    except PataError as error:
        data, cause = None, str(error)
    if data is None:
        study.fail(config)
        warn(f"the task {config} failed: {cause}")
    else:
        study.tell(config, data)
    return data is not None
