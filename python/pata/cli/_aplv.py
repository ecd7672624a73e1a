"""`pata aplv`"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pata._checks import as_count, as_option
from pata._errors import InputError
from pata._files import as_path, make_folder, write_json
from pata.aplv._names import MODELS
from pata.cli._output import print_json, print_table, progress

Results = tuple[dict[str, dict[str, float]], Callable[[Path], None]]  # and what draws them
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
_BUILT_IN_IMAGES = ("digits", "drawn")
_FEWER_CONCEPTS = (20, 80)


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
    add("--out", metavar="DIR", help="the folder for results.json and the pictures")


def execute(options: argparse.Namespace) -> None:
    settings = _settings(options)
    task, out = settings["task"], None if options.out is None else as_path("--out", options.out)
    if out is not None:
        make_folder(out)
    comparison, draw = (_agents if task in _WITH_AGENTS else _supervised)(settings)
    content = {
        "format": FORMAT,
        "settings": settings,
        "metrics": next(iter(comparison.values())),
        "comparison": comparison,
    }
    if out is not None:
        write_json(out / "results.json", content)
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
    if options.encoder is not None and options.images in (None, *_BUILT_IN_IMAGES):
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
    with progress(name, None) as advance:

        def show(done: int, total: int) -> None:
            if done % max(total // 10, 1) == 0 or done == total:
                advance("training" if done < total else "evaluating", done, total)

        yield show


def _agents(settings: dict[str, Any]) -> Results:
    from pata.aplv import _animation, _navigation
    from pata.aplv.worlds._images import Images
    from pata.report._plots import save

    task, seed = settings["task"], settings["seed"]
    budget = _navigation.Budget(seed, settings["steps"], settings["test_tasks"])
    extra: list[Any] = [settings["prey"] == "learned"] if task == "predator" else []
    if (images := settings.get("images")) in _BUILT_IN_IMAGES:
        extra = [getattr(Images, images)()]
    elif images is not None:
        extra = [Images.from_folder(images, encoder=settings["encoder"])]
    outcomes = {}
    for name in settings["models"]:
        with _training(name) as show:
            outcomes[name] = getattr(_navigation, task)(name, budget, show, *extra)
    first = next(iter(outcomes.values()))

    def draw(out: Path) -> None:
        _animation.write_episode(first, seed, out / f"{task}.gif")
        if task == "traps":
            save(_animation.entropy_figure(first, seed), out / "entropy.png")

    comparison = {name: outcome.metrics for name, outcome in outcomes.items()}
    if settings.get("prey") != "learned":
        comparison |= _navigation.references(task, first.env, budget)
    return comparison, draw


def _supervised(settings: dict[str, Any]) -> Results:
    trials = {name: _trial(name, settings) for name in settings["models"]}
    comparison = {name: metrics for name, (_, metrics) in trials.items()}
    return comparison, lambda out: _draw(trials, settings, out / f"{settings['task']}.png")


def _trial(name: str, settings: dict[str, Any], **training: Any) -> tuple[Any, dict[str, float]]:
    from pata.aplv import _concepts, _sinusoid

    task: Any = _sinusoid if settings["task"] == "sinusoid" else _concepts
    extra = {"rendered": settings["rendered"]} if task is _concepts else {}
    with _training(name) as show:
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
