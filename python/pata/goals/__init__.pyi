from ._beliefs import Beliefs as Beliefs
from ._goals import (
    Goal as Goal,
    Maximize as Maximize,
    Minimize as Minimize,
    Target as Target,
    Within as Within,
    as_goals as as_goals,
)
from ._records import goals_record as goals_record, read_goals as read_goals
from ._standing import Standing as Standing
from ._typed import typed_goals as typed_goals, typed_ranges as typed_ranges
from ._utility import GoalUtility as GoalUtility
