"""What pata asks of a model, and the adapter that gets all else from those methods alone."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from pata.models._log_scaled import LogScaled
from pata.models.core._logarithms import Logarithms
from pata.models.core._lookahead import InformativeLookahead, Lookahead, MarginalLookahead
from pata.models.core._settings import ModelSettings
from pata.support import Array, InputError, Prediction, as_matrix
from pata.tasks import Config, Data, Family, Layout, Pool, Probe, Space, Task, schema_of

if TYPE_CHECKING:
    from pata.models.latent._gp import FittedGP
    from pata.models.recordings._diagnostics import Diagnostics

OWN = "own"


class Model(Protocol):
    """A model of a family of systems, such as `MetaGP`. pata fits deep copies of it."""

    def fit(
        self, tasks: list[Data], configs: list[Config] | None, /, *, space: Space | Pool | None
    ) -> object:
        """Learn from these tasks, in place."""

    def task(self, *, config: Config | None = None, data: Data | None = None) -> Task:
        """A system known by its configuration, by some of its data, by both or by neither."""


@dataclass(frozen=True)
class Fit:
    """A model, and the family that it was fitted to."""

    model: Model
    family: Family

    @property
    def model_name(self) -> str:
        """`OWN`, or its name in the registry."""
        return OWN

    def known_task(self, index: int) -> Task:
        """One of the systems that were measured, and not another one like it."""
        return self.model.task(config=self.family.config(index), data=self.family.tasks[index])

    def predict(self, configs: Sequence[Config], x: Array) -> Prediction:
        """What `task(config).predict(x)` gives for each, (n, m, E) each."""
        return self.predict_runs(configs, Probe(None, x))

    def predict_runs(
        self, configs: Sequence[Config], probe: Probe, horizon: int | None = None
    ) -> Prediction:
        """What a run of each configuration would yield, (n, points or steps, E) each."""
        predict = self.family.layout.kind.predict_run
        runs = [predict(self.model.task(config=config), probe, horizon) for config in configs]
        means = [as_matrix("the model's mean", mean) for mean, _ in runs]
        variances = [as_matrix("the model's variance", variance) for _, variance in runs]
        return Prediction(np.array(means), np.array(variances))

    def lookahead(self, probe: Probe, pending: Array) -> Lookahead:
        """A model that can do so counts the table of `pending` configurations as measured."""
        schema, space = schema_of(self.family.space), self.family.space
        listed = space.configs if isinstance(space, Pool) else []
        given = dict(zip(map(tuple, schema.table(listed).tolist()), listed, strict=True))

        def moments(table: Array) -> Prediction:
            configs = [dict(given.get(tuple(row.tolist())) or schema.config(row)) for row in table]
            return self.predict_runs(configs, probe)

        return MarginalLookahead(moments, schema.table(self.family.configs or []))

    def informative_lookahead(self, probe: Probe, pending: Array) -> InformativeLookahead:
        """Of a model that regresses on the configuration."""
        raise NotImplementedError

    @property
    def latent(self) -> "FittedGP":
        """Of a fit whose model is the latent GP."""
        raise NotImplementedError

    def clip(self, outputs: Array) -> Array:
        """To any bounds that the user has stated."""
        return outputs

    def findings(self) -> dict[str, Any]:
        return {}

    def diagnostics(self) -> "Diagnostics | None":
        """Responses to the controls, and tests of the residuals, if the model has such."""
        return None

    def trusted(self) -> Family:
        """The family, without any values that the fit weighed down."""
        return self.family

    def importance(self) -> dict[str, float]:
        """Each parameter's share in how the predictions vary; empty where that is not known."""
        return {}

    def to_bytes(self) -> bytes:
        """For a study's file, if its `Learner` has `settings`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Learner:
    """Fits copies of a model, which itself stays as it is. Get one from `as_learner`."""

    model: Model

    def chosen_model(self, layout: Layout | None) -> str | None:
        """`OWN`, or its name in the registry, which it takes the `layout` to tell."""
        return OWN

    def of_latent_gp(self, layout: Layout) -> Self:
        """The same, but with the latent GP as its model."""
        raise InputError(f"a {type(self.model).__name__} has no latent GP")

    @property
    def settings(self) -> ModelSettings | None:
        """What a file needs to make the model again; None if that takes the user's own code."""
        return None

    @property
    def takes_gaps(self) -> bool:
        """Whether the outputs of `Samples` may be missing, or have error bars."""
        return False

    @property
    def logarithms(self) -> Logarithms:
        """The columns of `Samples` that the model takes the logarithms of."""
        return self.model.logarithms if isinstance(self.model, LogScaled) else Logarithms()

    def on_log_scales(self, logarithms: Logarithms) -> Self:
        """With these columns on a log scale, and no others."""
        bare = self.model.model if isinstance(self.model, LogScaled) else self.model
        return replace(self, model=LogScaled(bare, logarithms) if any(logarithms) else bare)

    def of_logged_data(self, layout: Layout) -> Self:
        """For data whose logarithms are taken already."""
        return self.on_log_scales(Logarithms())

    def require_learnable(self, data: Data) -> None:
        """Refuses data on which every later fit would fail."""
        self.logarithms.with_floors([data]).of_data(data)

    def require_capacity(self, layout: Layout, tasks: int) -> None:
        """Refuses more tasks than a fit can take."""

    def fit(self, family: Family) -> Fit:
        model = copy.deepcopy(self.model)
        model.fit(list(family.tasks), copy.deepcopy(family.configs), space=family.space)
        return Fit(model, family)

    def restore(self, content: bytes, path: Path, family: Family) -> Fit | None:
        """The fit that `Fit.to_bytes` stored, unless it has other settings or is outdated."""
        return None
