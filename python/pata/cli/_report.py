"""`pata report`"""

import argparse
from pathlib import Path
from typing import Any

from pata import experiments, report, study, tables
from pata.cli._options import ModelChoice, given, refuse_options
from pata.cli._output import add_out, print_json
from pata.cli._tables import add_table, choices, read_source, require_spare
from pata.support import InputError, StorageWarning, as_path, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(
        parser,
        "a study file, the folder of a run or a sweep, or a table",
        tables.Choices,
        study.Options,
    )
    parser.add_argument(
        "--no-data", action="store_true", help="leave the measurements out of the page"
    )
    add_out(parser, "the page (default: report.html in a folder, or the file's name with .html)")


def execute(options: argparse.Namespace) -> None:
    source = as_path("FILE", options.source)
    source = source.parent if source.name in ("results.json", "sweep.json") else source
    options.out = options.out or (
        source / "report.html" if source.is_dir() else source.with_suffix(".html")
    )
    require_spare(options)
    out = as_path("--out", options.out)
    page: dict[str, Any] = {
        "title": source.resolve().name,
        "overwrite": options.overwrite,
        "data": not options.no_data,
    }
    if not source.is_dir():
        subject = read_source(options)
        report.write(subject, out, **page, **{} if hasattr(subject, "ask") else choices(options))
    else:
        refuse_options(options, tables.Roles, ModelChoice, tables.Choices)
        if (source / "sweep.json").exists():
            report.write(experiments.read_sweep(source), out, **page)
        elif (source / "results.json").exists():
            own = _study_of_run(source / experiments.STUDY, given(options, study.Options))
            report.write_run(experiments.read_result(source), own, out, **page)
        else:
            raise InputError(
                f"{source} holds neither a run's results.json nor a sweep's sweep.json"
            )
    if options.json:
        print_json({"report": str(out)})
    else:
        print(f"The report is in {out}")


def _study_of_run(path: Path, options: dict[str, Any]) -> "study.Study | None":
    try:
        return study.Study.open(path, **options) if path.exists() else None
    except InputError as error:
        if options:
            raise
        # It needs a function from the script that ran it, which a command cannot supply.
        warn(f"the report shows only the run's results: {error}", StorageWarning)
        return None
