"""The built-in tactics by name."""

from pata.acquisition._utility import Utility
from pata.acquisition.utilities._auto import Auto
from pata.acquisition.utilities._designs import LatinHypercube, Sobol, Uniform
from pata.acquisition.utilities._farthest import FarthestConfiguration, FarthestEmbedding
from pata.acquisition.utilities._mixture import MixtureSurprise
from pata.acquisition.utilities._model_change import ModelChange
from pata.acquisition.utilities._mutual_information import MutualInformation
from pata.acquisition.utilities._output_change import OutputChange
from pata.acquisition.utilities._random import Random
from pata.acquisition.utilities._variance import Variance
from pata.acquisition.utilities._variance_reduction import VarianceReduction

UTILITIES: dict[str, type[Utility]] = {
    "auto": Auto,
    "gsls": FarthestEmbedding,
    "gscs": FarthestConfiguration,
    "gmm": MixtureSurprise,
    "var": Variance,
    "emc": ModelChange,
    "emoc": OutputChange,
    "mi": MutualInformation,
    "imse": VarianceReduction,
    "rdn": Random,
    "uniform": Uniform,
    "lhs": LatinHypercube,
    "sobol": Sobol,
}
