"""`pata aplv`"""

import argparse
from pathlib import Path
from typing import Any

from pata._checks import as_count, as_option
from pata._errors import InputError
from pata._files import as_path, make_folder, write_json
from pata.aplv._names import MODELS
from pata.cli._output import print_json, print_table, progress

FORMAT = 1
_SHOWN = {
    "sinusoid": ("mse_5", "mse_10", "active_mse_5", "active_mse_10", "coverage"),
    "concepts": ("accuracy_2", "accuracy_4", "accuracy_6", "accuracy_10"),
}
_TEST_TASKS = {"sinusoid": 1000, "concepts": 500}
_FEWER_CONCEPTS = (20, 80)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", help=" or ".join(_SHOWN))
    parser.add_argument(
        "--model",
        default="all",
        metavar="NAME",
        help=f"all (the default), or some of {', '.join(MODELS)}",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--steps", type=int, metavar="N", help="of training (default: 2000)")
    parser.add_argument(
        "--test-tasks", type=int, metavar="N", help="(default: 1000 sinusoids, 500 concepts)"
    )
    parser.add_argument(
        "--rendered", action="store_true", help="concepts from pictures, not symbols"
    )
    parser.add_argument("--out", metavar="DIR", help="the folder for results.json and the figure")


def execute(options: argparse.Namespace) -> None:
    task = as_option("task", options.task, _SHOWN)
    words = [
        as_option("--model", word.strip(), ["all", *MODELS]) for word in options.model.split(",")
    ]
    if options.rendered and task != "concepts":
        raise InputError("--rendered has an effect only on concepts")
    settings = {
        "task": task,
        "models": list(MODELS if "all" in words else dict.fromkeys(words)),
        "seed": as_count("--seed", options.seed, least=0),
        "steps": options.steps,
        "test_tasks": as_count(
            "--test-tasks", _TEST_TASKS[task] if options.test_tasks is None else options.test_tasks
        ),
        "rendered": options.rendered,
    }
    out = None if options.out is None else as_path("--out", options.out)
    if out is not None:
        make_folder(out)
    trials = {name: _trial(name, settings) for name in settings["models"]}
    comparison = {name: metrics for name, (_, metrics) in trials.items()}
    content = {
        "format": FORMAT,
        "settings": settings,
        "metrics": next(iter(comparison.values())),
        "comparison": comparison,
    }
    if out is not None:
        write_json(out / "results.json", content)
        _draw(trials, settings, out / f"{task}.png")
    if options.json:
        print_json(content)
        return
    rows = ([name, *(metrics[key] for key in _SHOWN[task])] for name, metrics in comparison.items())
    print_table(["model", *_SHOWN[task]], rows)
    print(
        "--out DIR saves these, and draws the figure." if out is None else f"Results are in {out}"
    )


def _trial(name: str, settings: dict[str, Any], **training: Any) -> tuple[Any, dict[str, float]]:
    from pata.aplv import _concepts, _sinusoid

    task: Any = _sinusoid if settings["task"] == "sinusoid" else _concepts
    extra = {"rendered": settings["rendered"]} if task is _concepts else {}
    with progress(name, None) as advance:

        def show(done: int, total: int) -> None:
            if done % max(total // 10, 1) == 0 or done == total:
                advance("training" if done < total else "evaluating", done, total)

        model = task.train(name, settings["seed"], settings["steps"], show, **extra, **training)
        return model, task.evaluate(model, settings["seed"], settings["test_tasks"], **extra)


def _draw(
    trials: dict[str, tuple[Any, dict[str, float]]], settings: dict[str, Any], path: Path
) -> None:
    from pata.aplv import _concepts, _scenes, _sinusoid
    from pata.report._plots import save

    if settings["task"] == "sinusoid":
        save(
            _sinusoid.figure(
                {name: model for name, (model, _) in trials.items()}, settings["seed"]
            ),
            path,
        )
        return
    results, first = {name: metrics for name, (_, metrics) in trials.items()}, next(iter(trials))
    fewer = {known: _trial(first, settings, known=known)[1] for known in _FEWER_CONCEPTS}
    by_concepts = fewer | {len(_scenes.concepts()[0]): results[first]}
    save(
        _concepts.figure(results, {known: m["accuracy_10"] for known, m in by_concepts.items()}),
        path,
    )
