"""`pata run`"""

import argparse
from dataclasses import fields

from pata._files import as_path
from pata.cli._output import cell, print_json, print_table, progress
from pata.experiments._result import METRICS, Result, Round
from pata.experiments._settings import Settings


def _flag(text: str) -> bool | str:
    return {"true": True, "false": False}.get(text.lower(), text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for entry in fields(Settings):
        parser.add_argument(
            f"--{entry.name.replace('_', '-')}",
            type=_flag if isinstance(entry.default, bool) else type(entry.default),
            default=entry.default,
            help=f"{entry.metadata['help']} (default: {entry.default})",
        )
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the results")


def execute(options: argparse.Namespace) -> None:
    settings = Settings(**{entry.name: getattr(options, entry.name) for entry in fields(Settings)})
    out = as_path("--out", options.out)
    with progress(settings.env, settings.budget + 1) as advance:
        from pata.experiments._run import Experiment

        def show(entry: Round) -> None:
            advance(
                cell(entry.configs[-1] | ({} if entry.nrmse is None else {"nrmse": entry.nrmse}))
            )

        result = Experiment(settings).run(out, show)
    if options.json:
        print_json(result.to_dict())
    else:
        _print_tables(result)
        print(f"Results are in {out}")


def _print_tables(result: Result) -> None:
    metrics = METRICS if result.settings["evaluation"] else ()
    print_table(
        ["round", "added", *metrics],
        (
            [index, entry.configs, *(getattr(entry, metric) for metric in metrics)]
            for index, entry in enumerate(result.rounds)
        ),
    )
    if result.final:
        rows = ([name, *scores.values()] for name, scores in result.final.items())
        print_table(["final model", *METRICS], rows)
