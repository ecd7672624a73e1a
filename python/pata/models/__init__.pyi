from ._learner import (
    as_learner as as_learner,
    model_record as model_record,
    read_model as read_model,
)
from ._meta_gp import MetaGP as MetaGP
from ._model import OWN as OWN, Fit as Fit, Learner as Learner, Model as Model
from ._model_file import SETTINGS as SETTINGS
from ._registry import LATENT as LATENT
from .baselines._arx import ARX as ARX
from .baselines._methods import baselines_for as baselines_for, fit_arx as fit_arx
from .core._identification import Estimate as Estimate
from .core._logarithms import Logarithms as Logarithms
from .core._lookahead import (
    DRAWS as DRAWS,
    InformativeLookahead as InformativeLookahead,
    Lookahead as Lookahead,
)
from .core._mixture import Mixture as Mixture
from .core._scaling import Scaling as Scaling
from .core._settings import (
    INFERENCES as INFERENCES,
    PRIORS as PRIORS,
    ModelSettings as ModelSettings,
)
from .core._task import by_embedding as by_embedding, tracker_for as tracker_for
from .core._tracking import Tracker as Tracker
from .latent._gp import FittedGP as FittedGP
from .latent._lookahead import LatentLookahead as LatentLookahead
from .latent._spanning_map import SpanningMap as SpanningMap
from .latent.training._devices import (
    as_device as as_device,
    numerics as numerics,
    own_errors as own_errors,
)
from .latent.training._likelihood import squared_exponential as squared_exponential
from .recordings._diagnostics import (
    Correlations as Correlations,
    Curves as Curves,
    Diagnostics as Diagnostics,
    Residuals as Residuals,
    Response as Response,
)
