"""A study's latest fit, kept in memory and in its file. The tasks alone determine it."""

from pata.models import Fit, Learner
from pata.study._file import StudyFile
from pata.support import InputError, StorageError, warn
from pata.tasks import Family


class FitCache:
    def __init__(self, learner: Learner, file: StudyFile | None) -> None:
        self._learner, self._file = learner, file
        self._latest: Fit | None = None

    def fit(self, family: Family) -> Fit:
        if not family.tasks:
            raise InputError("the study has no tasks, so it has no model yet; tell it one first")
        fit = self._latest
        if fit is None or len(fit.family.tasks) != len(family.tasks):
            self._latest = fit = self._stored(family) or self._store(self._learner.fit(family))
        return fit

    def detached(self) -> "FitCache":
        """A copy that keeps the present fit, and never touches the file."""
        cache = FitCache(self._learner, None)
        cache._latest = self._latest
        return cache

    def _stored(self, family: Family) -> Fit | None:
        if self._file is None or self._learner.settings is None:
            return None
        archive = self._file.read_model(len(family.tasks))
        try:
            return self._learner.restore(archive, self._file.path, family) if archive else None
        except StorageError as error:
            warn(f"the stored model cannot be read, so it is fitted again from the tasks: {error}")
            return None

    def _store(self, fit: Fit) -> Fit:
        try:
            if self._file is not None and self._file.keeps_fits_of(self._learner.settings):
                self._file.write_model(len(fit.family.tasks), fit.to_bytes())
        except StorageError as error:
            warn(f"the fitted model is not stored, and will be fitted again on opening: {error}")
        return fit
