"""Trains and scores several models on one of the paper's tasks, as `pata aplv` does."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from pata import report
from pata.aplv import _animation, _concepts, _navigation, _scenes, _sinusoid
from pata.aplv._names import BUILT_IN_IMAGES
from pata.aplv._training import Progress
from pata.aplv.worlds._images import Images

Settings = dict[str, Any]
Reporter = Callable[[str], AbstractContextManager[Progress]]  # of one model's training
Results = tuple[dict[str, dict[str, float]], Callable[[Path], None]]  # and what draws them
_FEWER_CONCEPTS = (20, 80)


def compare_agents(settings: Settings, progress: Reporter) -> Results:
    task, seed = settings["task"], settings["seed"]
    budget = _navigation.Budget(seed, settings["steps"], settings["test_tasks"])
    extra: list[Any] = [settings["prey"] == "learned"] if task == "predator" else []
    if (images := settings.get("images")) in BUILT_IN_IMAGES:
        extra = [getattr(Images, images)()]
    elif images is not None:
        extra = [Images.from_folder(images, encoder=settings["encoder"])]
    outcomes = {}
    for name in settings["models"]:
        with progress(name) as show:
            outcomes[name] = getattr(_navigation, task)(name, budget, show, *extra)
    first = next(iter(outcomes.values()))

    def draw(out: Path) -> None:
        _animation.write_episode(first, seed, out / f"{task}.gif")
        if task == "traps":
            report.save(_animation.entropy_figure(first, seed), out / "entropy.png")

    comparison = {name: outcome.metrics for name, outcome in outcomes.items()}
    if settings.get("prey") != "learned":
        comparison |= _navigation.references(task, first.env, budget)
    return comparison, draw


def compare_models(settings: Settings, progress: Reporter) -> Results:
    task: Any = _sinusoid if settings["task"] == "sinusoid" else _concepts
    extra = {"rendered": settings["rendered"]} if task is _concepts else {}
    seed = settings["seed"]

    def trial(name: str, **training: Any) -> tuple[Any, dict[str, float]]:
        with progress(name) as show:
            model = task.train(name, seed, settings["steps"], show, **extra, **training)
            return model, task.evaluate(model, seed, settings["test_tasks"], **extra)

    trials = {name: trial(name) for name in settings["models"]}
    comparison, first = {name: found[1] for name, found in trials.items()}, next(iter(trials))

    def draw(out: Path) -> None:
        if task is _sinusoid:
            figure = _sinusoid.figure({name: found[0] for name, found in trials.items()}, seed)
        else:
            by_count = {known: trial(first, known=known)[1] for known in _FEWER_CONCEPTS}
            by_count[len(_scenes.concepts()[0])] = comparison[first]
            figure = _concepts.figure(
                comparison, {n: m["accuracy_10"] for n, m in by_count.items()}
            )
        report.save(figure, out / f"{settings['task']}.png")

    return comparison, draw
