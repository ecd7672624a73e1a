"""`pata aplv`"""

import argparse
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pata import aplv
from pata.aplv import BUILT_IN_IMAGES, MODELS
from pata.cli._output import add_out, print_json, print_table
from pata.support import (
    InputError,
    as_count,
    as_option,
    as_path,
    make_folder,
    progress,
    require_writable,
    write_file,
)

FORMAT = 1
_SHOWN = {
    "sinusoid": ("mse_5", "mse_10", "active_mse_5", "active_mse_10", "coverage"),
    "concepts": ("accuracy_2", "accuracy_4", "accuracy_6", "accuracy_10"),
    "traps": ("reward", "best_of_20", "entropy_change", "planner_reward"),
    "treasures": ("reward", "repeat_hits", "planner_reward", "planner_repeat_hits"),
    "predator": ("reward", "prey_moves", "prey_escapes"),
}
_WITH_AGENTS = ("traps", "treasures", "predator")
_OWN_OPTIONS = {
    "rendered": "concepts",
    "images": "treasures",
    "encoder": "treasures",
    "prey": "predator",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", help=", ".join(_SHOWN))
    add(
        "--model",
        metavar="NAME",
        help=f"all, or some of {', '.join(MODELS)} (default: aplv for agents, or else all)",
    )
    add("--seed", type=int, default=0, metavar="N")
    add("--steps", type=int, metavar="N", help="of training (default: 1200 to 2000, by task)")
    add("--test-tasks", type=int, metavar="N", help="(default: 1000 sinusoids, or else 500)")
    add("--rendered", action="store_true", help="concepts from pictures, not symbols")
    add("--images", metavar="DIR", help="of treasures: digits (the default), drawn, or a folder")
    add("--encoder", metavar="NAME", help="for that folder: a Hugging Face model's name or folder")
    add("--prey", metavar="KIND", help="scripted (the default) or learned")
    add_out(parser, "the folder for results.json and the pictures", "DIR")


def execute(options: argparse.Namespace) -> None:
    settings = _settings(options)
    task, out = settings["task"], None if options.out is None else as_path("--out", options.out)
    if out is not None:
        make_folder(out)
        require_writable(out / "results.json", overwrite=options.overwrite)
    compare = aplv.compare_agents if task in _WITH_AGENTS else aplv.compare_models
    comparison, draw = compare(settings, _training)
    content = {
        "format": FORMAT,
        "settings": settings,
        "metrics": next(iter(comparison.values())),
        "comparison": comparison,
    }
    if out is not None:
        text = json.dumps(content, indent=1, allow_nan=False) + "\n"
        write_file(out / "results.json", text.encode(), overwrite=options.overwrite)
        draw(out)
    if options.json:
        print_json(content)
        return
    rows = ([name, *map(metrics.get, _SHOWN[task])] for name, metrics in comparison.items())
    print_table(["model", *_SHOWN[task]], rows)
    print("--out DIR saves these, with pictures." if out is None else f"Results are in {out}")


def _settings(options: argparse.Namespace) -> dict[str, Any]:
    task = as_option("task", options.task, _SHOWN)
    for name, owner in _OWN_OPTIONS.items():
        if getattr(options, name) not in (None, False) and task != owner:
            raise InputError(f"--{name} has an effect only on {owner}")
    if options.encoder is not None and options.images in (None, *BUILT_IN_IMAGES):
        raise InputError("--encoder has an effect only with --images DIR")
    default = "aplv" if task in _WITH_AGENTS else "all"
    models = (default if options.model is None else options.model).split(",")
    words = [as_option("--model", word.strip(), ["all", *MODELS]) for word in models]
    tests = (
        (1000 if task == "sinusoid" else 500) if options.test_tasks is None else options.test_tasks
    )
    own = {
        "rendered": options.rendered,
        "images": "digits" if options.images is None else options.images,
        "encoder": options.encoder,
        "prey": as_option(
            "--prey", "scripted" if options.prey is None else options.prey, ("scripted", "learned")
        ),
    }
    return {
        "task": task,
        "models": list(MODELS if "all" in words else dict.fromkeys(words)),
        "seed": as_count("--seed", options.seed, least=0),
        "steps": None if options.steps is None else as_count("--steps", options.steps),
        "test_tasks": as_count("--test-tasks", tests),
    } | {name: value for name, value in own.items() if _OWN_OPTIONS[name] == task}


@contextmanager
def _training(name: str) -> Iterator[Callable[[int, int], None]]:
    with progress(name, None, is_eager=True) as advance:

        def show(done: int, total: int) -> None:
            if done % max(total // 10, 1) == 0 or done == total:
                advance("training" if done < total else "evaluating", done, total)

        yield show
