"""The options of a study. To add one, add its field here, and use it as `setup.name`.

The other packages are used through their names, so that a command's help need not load them.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pata import acquisition, goals, models, tasks
from pata.support import Declared, Flag, as_count, as_flag, option, typed_number

if TYPE_CHECKING:
    from pata.acquisition import SECS, Cost, OwnTactic, Tactic
    from pata.goals import Goal
    from pata.models import Model
    from pata.tasks import Probe


def _candidates(name: str, value: Any) -> "int | SECS":
    if isinstance(value, acquisition.SECS):
        return value
    return as_count(name, value, most=acquisition.MOST_CANDIDATES)


@dataclass(frozen=True, kw_only=True)
class Options(Declared):
    tactic: "Tactic | OwnTactic" = option(
        "auto",
        "how to choose: a name (default: auto) or, in Python, a `Tactic` or an object with "
        "`scores(configs, study)`",
        lambda _, value: acquisition.as_tactic(value),
        metavar="NAME",
        write=lambda tactic: acquisition.tactic_record(tactic),
        read=lambda record: acquisition.read_tactic(record),
    )
    model: "Model | None" = option(
        None,
        "a `MetaGP`, or an object with its `fit` and `task`. The study fits copies of it",
        flags=(),
        write=lambda model: models.model_record(model),
        read=lambda record: models.read_model(record),
    )
    candidates: "int | SECS | None" = option(
        None,
        "about how many configurations of a space each choice considers or, in Python, `SECS()`",
        _candidates,
        metavar="N",
        parse=typed_number,
        write=lambda candidates: acquisition.candidates_record(candidates),
        read=lambda record: acquisition.read_candidates(record),
    )
    probe: "Probe | None" = option(
        None,
        "what the next task will be run with: `(start state, controls)`, or inputs. By default, "
        "what the tasks so far were",
        lambda _, value: tasks.as_probe(value),
        flags=(),
        write=lambda probe: tasks.probe_record(probe),
        read=lambda record: tasks.read_probe(record),
    )
    seed: int | None = option(
        None,
        "the same seed, asks and tells give the same study. A table's is 0 by default",
        lambda name, value: as_count(name, value, least=0),
        metavar="N",
        parse=typed_number,
    )
    replicates: bool = option(
        False,
        "whether a configuration may be suggested again, where systems that share it differ",
        as_flag,
    )
    goal: "tuple[Goal, ...]" = option(
        (),
        "what to seek: `Maximize`, `Minimize`, `Target`, `Within`, or a list of them. Without one, "
        "the study learns to predict the whole family",
        lambda _, value: goals.as_goals(value),
        flags=(
            Flag("maximize", "seek its highest value", "OUTPUT", repeats=True),
            Flag("minimize", "seek its lowest value", "OUTPUT", repeats=True),
            Flag("target", "seek that value", "OUTPUT=VALUE", repeats=True),
            Flag(
                "within", "a spec, of which one end may be empty", "OUTPUT=LOW:HIGH", repeats=True
            ),
            Flag(
                "goal_at",
                "where on a curve, in the unit that its column counts in (default: its average)",
                "INPUT=VALUE",
                repeats=True,
            ),
        ),
        parse=lambda *texts: goals.typed_goals(*texts),
        write=lambda own: goals.goals_record(own),
        read=lambda records: goals.read_goals(records),
    )
    cost: "Cost | None" = option(
        None,
        'what a run costs: a sum such as "2 + 0.5 * hours", a column of a table or its pool or, in '
        "Python, a function of a configuration. Suggestions then give the most for their cost",
        metavar="TEXT",
        write=lambda cost: acquisition.cost_record(cost),
        read=lambda record: acquisition.read_cost(record),
    )
