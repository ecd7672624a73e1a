"""What the commands and tables ask of a study, beyond its public methods."""

import os
from typing import Any

from pata.acquisition import TASKS_FOR_A_MODEL
from pata.study._file import StudyFile
from pata.study._journal import Journal
from pata.study._records import with_space
from pata.study._study import Study
from pata.support import as_path
from pata.tasks import Config


def open_without_choosing(path: str | os.PathLike[str]) -> Study:
    """To tell or to predict, which needs none of the user's functions that only choosing does."""
    stand_ins: dict[str, Any] = {"tactic": "auto", "goal": (), "cost": "1", "feasible": bool}
    latest = Journal(file := StudyFile(as_path("path", path)))
    record = with_space(file.read_setup(), latest.current().space)
    return Study.open(
        path, **{name: stand_ins[name] for name in record["needs"] if name in stand_ins}
    )


def suggestions(study: Study, count: int) -> list[Config]:
    """`Study.ask_batch`, each with its predicted result if the study has a goal and a model."""
    configs, state = study.ask_batch(count), study._state()
    is_predicted = state.setup.goals and len(state.ledger.tasks) >= TASKS_FOR_A_MODEL
    return state.predictions(configs) if is_predicted else configs
