"""A study's latest fit, kept in memory and in its file. The tasks alone determine it."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from pata.models import LATENT, Fit, Learner
from pata.study._file import StudyFile
from pata.study._setup import Setup
from pata.support import InputError, StorageError, StorageWarning, warn
from pata.tasks import Data, Family, Samples, named_samples


class FitCache:
    def __init__(self, setup: Setup, file: StudyFile | None) -> None:
        self._setup, self._file = setup, file
        self._latest: tuple[int, Fit] | None = None
        self._latest_latent: tuple[int, Fit] | None = None

    def fit(self, family: Family, revision: int) -> Fit:
        """`revision` is the ledger's, and tells one family from the next."""
        if not family.tasks:
            raise InputError("the study has no tasks, so it has no model yet; tell it one first")
        if (latest := self._latest) is None or latest[0] != revision:
            learner = self._setup.learner_of(family)
            fit = self._stored(learner, family, revision)
            fit = fit or self._store(learner.fit(family), revision)
            self._latest = latest = revision, fit
        return latest[1]

    def latent_fit(self, family: Family, revision: int) -> Fit:
        """The study's own fit if that is the latent GP, and else one beside it."""
        learner = self._setup.learner.of_latent_gp(family.layout)
        if self._setup.learner_of(family).chosen_model(family.layout) == LATENT:
            return self.fit(family, revision)
        if (latest := self._latest_latent) is None or latest[0] != revision:
            self._latest_latent = latest = revision, learner.fit(self._whole(family, revision))
        return latest[1]

    def _whole(self, family: Family, revision: int) -> Family:
        """The latent GP takes neither gaps nor error bars, so the study's model fills the gaps."""
        tasks: list[Data] = []
        for index, task in enumerate(cast(list[Samples], family.tasks)):
            y = task.y
            if np.isnan(y).any():
                known = cast(Any, self.fit(family, revision).known_task(index))
                y = np.where(np.isnan(y), known.predict(task.x)[0], y)
            tasks.append(named_samples(task.x, y, family.layout.names))
        return replace(family, tasks=tasks)

    def detached(self) -> "FitCache":
        """A copy that keeps the present fit, and never touches the file."""
        cache = FitCache(self._setup, None)
        cache._latest, cache._latest_latent = self._latest, self._latest_latent
        return cache

    def _stored(self, learner: Learner, family: Family, revision: int) -> Fit | None:
        if self._file is None or learner.settings is None:
            return None
        archive = self._file.read_model(revision)
        try:
            return learner.restore(archive, self._file.path, family) if archive else None
        except StorageError as error:
            warn(
                f"the stored model cannot be read, so it is fitted again from the tasks: {error}",
                StorageWarning,
            )
            return None

    def _store(self, fit: Fit, revision: int) -> Fit:
        try:
            if self._file is not None and self._file.keeps_fits_of(self._setup.learner.settings):
                self._file.write_model(revision, fit.to_bytes())
        except StorageError as error:
            warn(
                f"the fitted model is not stored, and will be fitted again on opening: {error}",
                StorageWarning,
            )
        return fit
