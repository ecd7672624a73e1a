"""`pata run`"""

import argparse

from pata.cli._flags import add_settings, normalise, typed_settings
from pata.cli._output import cell, print_json, print_table
from pata.cli._settings_file import read_toml, stored_settings
from pata.experiments import METRICS, Result, Round, resolve
from pata.support import as_path, progress

__all__ = ["add_arguments", "execute", "normalise"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser)


def execute(options: argparse.Namespace) -> None:
    stored = stored_settings(options.settings, read_toml(options.settings))
    settings = resolve(stored | typed_settings(options))
    out = None if options.out is None else as_path("--out", options.out)
    with progress(settings.env, settings.budget + 1, is_eager=True) as advance:
        from pata.experiments import Experiment

        def show(entry: Round) -> None:
            advance(
                cell(entry.configs[-1] | ({} if entry.nrmse is None else {"nrmse": entry.nrmse}))
            )

        result = Experiment(settings, out=out).run(show)
    if options.json:
        print_json(result.to_dict())
        return
    _print_tables(result)
    print(f"Stopped by: {result.stopped}.")
    print(
        "Nothing was saved; --out DIR keeps results and plots."
        if out is None
        else f"Results are in {out}"
    )


def _print_tables(result: Result) -> None:
    metrics = METRICS if result.settings["evaluation"] else ()
    if "forecast" in result.final:
        ours, theirs = (cell(result.final[name]["nrmse"]) for name in ("forecast", "forecast_arx"))
        print(f"Forecasts of new systems under new controls have an nRMSE of {ours}.", end=" ")
        print(f"Those of ARX have {theirs}.")
    if "new_controls" in result.final and result.settings.get("record") is None:
        error = cell(result.final["new_controls"]["nrmse"])
        print(f"On new systems under new controls, the nRMSE of single steps is {error}.")
    if result.final:
        rows = ([name, *scores.values()] for name, scores in result.final.items())
        print_table(["final model", *METRICS], rows)
    if metrics and result.settings["control_signals"] == "fixed":
        print("Each round is tested under the controls that it was trained on, which flatters it.")
    print_table(
        ["round", "added", *metrics],
        (
            [index, entry.configs, *(getattr(entry, metric) for metric in metrics)]
            for index, entry in enumerate(result.rounds)
        ),
    )
