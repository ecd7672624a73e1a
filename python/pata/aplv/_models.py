"""APLV-GP and its six baselines. The arguments that they share are described at `Amortized`."""

import math
from typing import Any

from torch import nn

from pata.aplv._amortized import Amortized
from pata.aplv._baseline_networks import (
    MAMLNetwork,
    NeuralProcessNetwork,
    PriorNetwork,
    WeightingNetwork,
)
from pata.aplv._gp_network import KERNELS, MEANS, GPNetwork
from pata.aplv._network import Network, Sizes
from pata.support import InputError, SettingWarning, as_option, warn


class AmortizedGP(Amortized):
    """An exact GP on learned features, which attention over the context modulates.

    kernel: `"linear"` or `"rbf"`, on the modulated features.
    mean: `"zero"`, or linear in the `"features"` or in the `"modulated"` ones.
    objective: `"held_out"`, the likelihood of queries given a context; or the paper's
        `"leave_one_out"`, which leaks labels.
    """

    def __init__(
        self,
        *,
        kernel: str = "linear",
        mean: str = "features",
        objective: str = "held_out",
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self._settings |= {
            "kernel": as_option("kernel", kernel, KERNELS),
            "mean": as_option("mean", mean, MEANS),
            "objective": as_option("objective", objective, ("held_out", "leave_one_out")),
        }
        if self._settings["objective"] == "leave_one_out":
            warn(
                "objective='leave_one_out' leaks labels: each point's features see the others', "
                "so the loss falls while predictions of new points may get worse",
                SettingWarning,
            )

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        settings = self._settings
        return GPNetwork(
            sizes, features, kernel=settings["kernel"], mean=settings["mean"], modulates=True
        )


class DKL(Amortized):
    """Deep kernel learning: an RBF GP on learned features, which the context does not change."""

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        return GPNetwork(sizes, features, kernel="rbf", mean="features", modulates=False)


class GP(Amortized):
    """An RBF GP on the inputs themselves; only its scales and noise are learned."""

    _has_learned_features = False

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        if features is not None:
            raise InputError("features has no place in a plain GP; use DKL")
        network = GPNetwork(
            sizes._replace(features=sizes.inputs),
            nn.Identity(),
            kernel="rbf",
            mean="zero",
            modulates=False,
        )
        nn.init.zeros_(network.log_amplitude)
        nn.init.constant_(network.log_scale, -0.5 * math.log(sizes.inputs))
        return network


class NP(Amortized):
    """A conditional neural process."""

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        return NeuralProcessNetwork(sizes, features)


class EMAML(Amortized):
    """An ensemble of three MAML models. Your own `features` go in front, and do not adapt."""

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        if features is None:
            return MAMLNetwork(sizes._replace(features=sizes.inputs), nn.Identity())
        return MAMLNetwork(sizes, features)


class NonBayesian(Amortized):
    """The context's labels, weighted by a softmax over the similarity of learned features."""

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        return WeightingNetwork(sizes, features)


class NoAdaptation(Amortized):
    """A network that ignores the context."""

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        return PriorNetwork(sizes, features)
