"""The output folder of a sweep, from which it resumes."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pata import report
from pata.experiments._comparison import Key, Sweep
from pata.experiments._folder import require_same
from pata.experiments._presets import resolve
from pata.experiments._result import result_from
from pata.experiments._workers import Job, Outcome
from pata.support import StorageError, make_folder, read_bytes, read_json, write_json, write_summary

FORMAT = 1
MANIFEST = "sweep.json"


class SweepFolder:
    """sweep.json holds the shared settings, and runs/ one file for each run."""

    def __init__(self, path: Path, common: dict[str, Any], model: Mapping[str, str]) -> None:
        """`model` is the `identity` of the user's own model, if there is one."""
        self._path, self._table = path, path / "table.csv"
        make_folder(path / "runs")
        if (path / MANIFEST).exists():
            read_json(path / MANIFEST, "sweep", FORMAT)
        self._finished = {key: o for key, o in _outcomes(path).items() if "result" in o}
        for key, outcome in self._finished.items():
            stored = outcome["result"]["settings"]
            if (stored.get("mjcf") is None) != ("mjcf" not in common):
                require_same(path, stored, {"mjcf": common.get("mjcf")})
            require_same(
                path, stored, {**asdict(resolve(common | key._asdict(), quiet=True)), **model}
            )
        write_json(path / MANIFEST, {"format": FORMAT, "settings": common})

    def finished(self, jobs: Mapping[Key, Job]) -> dict[Key, Outcome]:
        return {key: self._finished[key] for key in jobs if key in self._finished}

    def store(self, key: Key, outcome: Outcome) -> None:
        file = self._path / "runs" / re.sub(r"[/:]", "-", f"{key.env}_{key.tactic}_{key.seed}.json")
        write_json(file, {"format": FORMAT, **key._asdict(), **outcome})

    def summarise(self, result: Sweep, *, draw: bool) -> None:
        write_summary(self._table, result.to_csv().encode(), overwrite=self._had_own_table())
        if draw and (curves := result.curves()):
            report.save(report.sweep_curves(curves), self._path / "curves.png")

    def _had_own_table(self) -> bool:
        """Whether it holds nothing but what the earlier runs give. A copy may lack pata's note."""
        if not (self._finished and self._table.is_file()):
            return False
        rows = collect(self._finished).to_csv().encode().splitlines()
        return set(read_bytes(self._table).splitlines()) <= set(rows)


def read_sweep(folder: Path) -> Sweep:
    read_json(folder / MANIFEST, "sweep", FORMAT)
    return collect(_outcomes(folder))


def collect(outcomes: Mapping[Key, Outcome]) -> Sweep:
    return Sweep(
        results={k: result_from(o["result"]) for k, o in outcomes.items() if "result" in o},
        failures={k: o["error"] for k, o in outcomes.items() if "error" in o},
        warnings={k: o["warnings"] for k, o in outcomes.items() if o["warnings"]},
    )


def _outcomes(folder: Path) -> dict[Key, Outcome]:
    outcomes = {}
    for path in sorted((folder / "runs").glob("[!.]*.json")):
        outcome = read_json(path, "sweep run", FORMAT)
        try:
            key = Key(*(outcome[name] for name in Key._fields))
            collect({key: outcome})
        except (KeyError, TypeError) as error:
            raise StorageError(
                f"{path} is damaged ({error!r}); delete it to run it again"
            ) from None
        outcomes[key] = outcome
    return outcomes
