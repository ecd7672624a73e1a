from ._costs import (
    Cost as Cost,
    CostColumn as CostColumn,
    PerCost as PerCost,
    cost_function as cost_function,
)
from ._domain import (
    MOST_CANDIDATES as MOST_CANDIDATES,
    Domain as Domain,
    distinct as distinct,
    is_new as is_new,
    unit_grid as unit_grid,
)
from ._geometry import nearest_distance as nearest_distance
from ._records import (
    candidates_record as candidates_record,
    cost_record as cost_record,
    read_candidates as read_candidates,
    read_cost as read_cost,
    read_tactic as read_tactic,
    tactic_record as tactic_record,
)
from ._registry import UTILITIES as UTILITIES
from ._search import (
    Scored as Scored,
    follow_up as follow_up,
    search as search,
    searches_latent_space as searches_latent_space,
    spread_out as spread_out,
    without_copies as without_copies,
)
from ._secs import SECS as SECS
from ._situation import Candidates as Candidates, Situation as Situation
from ._tactic import (
    METRICS as METRICS,
    PROPAGATIONS as PROPAGATIONS,
    TASKS_FOR_A_MODEL as TASKS_FOR_A_MODEL,
    OwnTactic as OwnTactic,
    Tactic as Tactic,
    as_tactic as as_tactic,
    make_utility as make_utility,
    stand_in as stand_in,
    takes as takes,
    utility_class as utility_class,
)
from ._utility import Needs as Needs, Utility as Utility
