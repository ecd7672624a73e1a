"""`pata report`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from pata import report
from pata.cli._choices import add_choices, choices
from pata.cli._output import add_out, print_json
from pata.cli._tables import (
    add_table,
    read_study,
    read_table,
    require_no_table_flags,
    require_spare,
)
from pata.support import InputError, StorageWarning, as_path, warn

if TYPE_CHECKING:
    from pata.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser, "a study file, the folder of a run or a sweep, or a table")
    add_choices(parser)
    add_out(parser, "the page (default: report.html in a folder, or the file's name with .html)")


def execute(options: argparse.Namespace) -> None:
    source = as_path("FILE", options.source)
    source = source.parent if source.name in ("results.json", "sweep.json") else source
    options.out = options.out or (
        source / "report.html" if source.is_dir() else source.with_suffix(".html")
    )
    require_spare(options)
    out, title = as_path("--out", options.out), source.resolve().name
    if not source.is_dir():
        subject = read_study(options) or read_table(options)
        report.write(
            subject,
            out,
            title=title,
            overwrite=options.overwrite,
            **({} if hasattr(subject, "ask") else choices(options)),
        )
    elif (source / "sweep.json").exists():
        from pata.experiments import read_sweep

        require_no_table_flags(options)
        report.write(read_sweep(source), out, title=title, overwrite=options.overwrite)
    elif (source / "results.json").exists():
        from pata.experiments import STUDY, read_result

        require_no_table_flags(options)
        study = _study_of_run(source / STUDY, options.tactic)
        report.write_run(read_result(source), study, out, title, overwrite=options.overwrite)
    else:
        raise InputError(f"{source} holds neither a run's results.json nor a sweep's sweep.json")
    if options.json:
        print_json({"report": str(out)})
    else:
        print(f"The report is in {out}")


def _study_of_run(path: Path, tactic: str | None) -> "Study | None":
    from pata.study import Study

    try:
        return Study.open(path, tactic=tactic) if path.exists() else None
    except InputError as error:
        if tactic is not None:
            raise
        # It needs a function from the script that ran it, which a command cannot supply.
        warn(f"the report shows only the run's results: {error}", StorageWarning)
        return None
