"""The arguments of a study: checked, and as its file records them."""

import copy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pata._archive import decoding
from pata._checks import as_count, listing
from pata._errors import InputError
from pata.acquisition._candidates import MOST_CANDIDATES
from pata.acquisition._probe import Probe
from pata.acquisition._secs import SECS
from pata.acquisition._tactic import FOR_ANY_MODEL, Tactic
from pata.models._meta_gp import MetaGP
from pata.models._model_file import settings_record
from pata.tasks._records import read_space, space_record
from pata.tasks._space import Pool, Space, schema_of

_OWN = {
    "feasible": "a feasible function",
    "tactic": "a tactic of its own",
    "model": "a model of its own",
}


@dataclass(frozen=True)
class Setup:
    space: Space | Pool
    tactic: Any  # a Tactic, or the user's object
    model: Any  # not fitted by the study: it fits copies
    candidates: int | SECS | None
    probe: Probe | None
    seed: int

    @classmethod
    def checked(
        cls, space: Any, tactic: Any, model: Any, candidates: Any, probe: Any, seed: Any
    ) -> "Setup":
        schema_of(space)
        tactic = Tactic(tactic) if isinstance(tactic, str) else tactic
        if not isinstance(tactic, Tactic) and not _has_methods(tactic, "scores"):
            raise InputError(
                f"tactic is {tactic!r}; it must be a name, a pata.Tactic, or an object with the "
                "method scores(configs, study)"
            )
        model = as_model(model)
        if not isinstance(model, MetaGP):
            if isinstance(tactic, Tactic) and tactic.name not in FOR_ANY_MODEL:
                raise InputError(
                    f"the tactic {tactic.name!r} needs a MetaGP; with {type(model).__name__} use "
                    f"one of {listing(FOR_ANY_MODEL)}"
                )
            if isinstance(candidates, SECS):
                raise InputError("candidates=SECS() needs the embeddings of a MetaGP")
        if candidates is not None and not isinstance(candidates, SECS):
            if isinstance(space, Pool):
                raise InputError(
                    "candidates has no effect on a Pool, whose rows are the candidates"
                )
            candidates = as_count("candidates", candidates, most=MOST_CANDIDATES)
        seed = np.random.default_rng().integers(2**63) if seed is None else seed
        probe = None if probe is None else Probe.given(probe)
        return cls(space, tactic, model, candidates, probe, as_count("seed", seed, least=0))

    def record(self) -> dict[str, Any]:
        """Users' code is never stored, only that it is needed."""
        own = {
            "feasible": isinstance(self.space, Space) and self.space.feasible is not None,
            "tactic": not isinstance(self.tactic, Tactic),
            "model": type(self.model) is not MetaGP,
        }
        probe = self.probe and {
            "start": None if self.probe.start is None else self.probe.start.tolist(),
            "inputs": self.probe.inputs.tolist(),
        }
        return {
            "space": space_record(self.space),
            "needs": [name for name, needed in own.items() if needed],
            "tactic": None if own["tactic"] else asdict(self.tactic),
            "model": None if own["model"] else settings_record(self.model._settings),
            "candidates": asdict(self.candidates)
            if isinstance(self.candidates, SECS)
            else self.candidates,
            "probe": probe,
            "seed": self.seed,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], path: Path, given: dict[str, Any]) -> "Setup":
        """What is `given` takes the place of what the file holds."""
        if missing := [name for name in record["needs"] if given[name] is None]:
            arguments = ", ".join(f"{name}=..." for name in missing)
            raise InputError(
                f"{path} was made with {' and '.join(_OWN[name] for name in missing)}, which is "
                f"never stored; open it with Study.open(path, {arguments})"
            )
        if given["feasible"] is not None:
            if record["space"]["pool"] is not None:
                raise InputError("feasible has no effect on a Pool, whose rows are all allowed")
            if not callable(given["feasible"]):
                raise InputError(f"feasible is {given['feasible']!r}; it must be a function")
        with decoding(path, "study"):
            space, probe = read_space(record["space"], given["feasible"]), record["probe"]
            tactic = Tactic(**record["tactic"]) if given["tactic"] is None else given["tactic"]
            model = MetaGP(**record["model"]) if given["model"] is None else given["model"]
            candidates = record["candidates"]
            candidates = SECS(**candidates) if isinstance(candidates, dict) else candidates
            if probe is not None:
                probe = (
                    probe["inputs"] if probe["start"] is None else (probe["start"], probe["inputs"])
                )
        return cls.checked(space, tactic, model, candidates, probe, record["seed"])


def as_model(model: Any) -> Any:
    if model is None:
        return MetaGP()
    if not _has_methods(model, "fit", "task"):
        raise InputError(
            f"model is {model!r}; it must be an object such as pata.MetaGP(), with the methods "
            "fit and task"
        )
    return copy.deepcopy(model)


def _has_methods(value: Any, *names: str) -> bool:
    return not isinstance(value, type) and all(callable(getattr(value, n, None)) for n in names)
