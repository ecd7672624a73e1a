"""A study's latest fit, kept in memory and in its file. The tasks alone determine it."""

from pata.models import Fit, Learner
from pata.study._file import StudyFile
from pata.support import InputError, StorageError, StorageWarning, warn
from pata.tasks import Family


class FitCache:
    def __init__(self, learner: Learner, file: StudyFile | None) -> None:
        self._learner, self._file = learner, file
        self._latest: tuple[int, Fit] | None = None

    def fit(self, family: Family, revision: int) -> Fit:
        """`revision` is the ledger's, and tells one family from the next."""
        if not family.tasks:
            raise InputError("the study has no tasks, so it has no model yet; tell it one first")
        if (latest := self._latest) is None or latest[0] != revision:
            fit = self._stored(family, revision) or self._store(self._learner.fit(family), revision)
            self._latest = latest = revision, fit
        return latest[1]

    def detached(self) -> "FitCache":
        """A copy that keeps the present fit, and never touches the file."""
        cache = FitCache(self._learner, None)
        cache._latest = self._latest
        return cache

    def _stored(self, family: Family, revision: int) -> Fit | None:
        if self._file is None or self._learner.settings is None:
            return None
        archive = self._file.read_model(revision)
        try:
            return self._learner.restore(archive, self._file.path, family) if archive else None
        except StorageError as error:
            warn(
                f"the stored model cannot be read, so it is fitted again from the tasks: {error}",
                StorageWarning,
            )
            return None

    def _store(self, fit: Fit, revision: int) -> Fit:
        try:
            if self._file is not None and self._file.keeps_fits_of(self._learner.settings):
                self._file.write_model(revision, fit.to_bytes())
        except StorageError as error:
            warn(
                f"the fitted model is not stored, and will be fitted again on opening: {error}",
                StorageWarning,
            )
        return fit
