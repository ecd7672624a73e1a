from ._comparisons import compare_agents as compare_agents, compare_models as compare_models
from ._models import (
    DKL as DKL,
    EMAML as EMAML,
    GP as GP,
    NP as NP,
    AmortizedGP as AmortizedGP,
    NoAdaptation as NoAdaptation,
    NonBayesian as NonBayesian,
)
from ._names import BUILT_IN_IMAGES as BUILT_IN_IMAGES, MODELS as MODELS, make as make
from .agents._a2c import A2C as A2C
from .agents._planner import Planner as Planner
from .agents._q_learning import QLearning as QLearning
from .worlds._images import Images as Images
from .worlds._predator import Predator as Predator
from .worlds._traps import Traps as Traps
from .worlds._treasures import Treasures as Treasures
