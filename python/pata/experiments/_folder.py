"""The output folder of a run, from which it resumes."""

from dataclasses import replace
from pathlib import Path

from pata._archive import decoding
from pata._errors import InputError
from pata._files import make_folder, read_json, write_json
from pata.experiments._result import FORMAT, Result
from pata.experiments._settings import Settings
from pata.experiments._setup import study_arguments
from pata.study._study import Study
from pata.tasks._space import Space

RESULTS = "results.json"
STUDY = "study.pata"


def read_result(folder: Path) -> Result:
    with decoding(folder / RESULTS, "results"):
        return Result.from_dict(read_json(folder / RESULTS, "results", FORMAT))


def open_run(folder: Path, fresh: Result, space: Space, settings: Settings) -> tuple[Result, Study]:
    """What the folder holds, if that is the same run; a larger budget carries it on."""
    make_folder(folder)
    result, study = fresh, folder / STUDY
    has_study = study.is_file() and study.stat().st_size > 0
    if (folder / RESULTS).exists():
        stored = read_result(folder)
        longer = settings.budget > stored.settings["budget"] and settings.tactic != "lhs"
        for name, value in fresh.settings.items():
            same = stored.settings.get(name, getattr(Settings, name)) == value
            if not (same or name == "draw_plots" or (name == "budget" and longer)):
                raise InputError(
                    f"{folder} holds a run with {name} = {stored.settings.get(name)!r}, not "
                    f"{value!r}; use another folder, or delete that one"
                )
        if has_study:
            result = replace(stored, settings=fresh.settings)
            if longer and stored.stopped == "budget":
                result = replace(result, final={}, stopped=None)
    elif has_study:
        raise InputError(
            f"{study} has no {RESULTS} beside it, so it is not a run's; use another folder"
        )
    write_json(folder / RESULTS, result.to_dict())
    if has_study:
        return result, Study.open(study, feasible=space.feasible)
    return result, Study(space, **study_arguments(settings, space), path=study)
