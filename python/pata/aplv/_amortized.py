"""The interface that APLV-GP and its baselines share."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from pata.aplv._episodes import Codec, Example, with_setting
from pata.aplv._input_range import InputRange
from pata.aplv._network import FEATURES, FLOAT, Network, Sizes
from pata.aplv._task import AmortizedTask
from pata.aplv._training import Progress, Schedule, reporter, train, train_on_list, training_mode
from pata.gp import require_factorisable
from pata.models import own_errors
from pata.support import (
    Array,
    InputError,
    as_count,
    as_flag,
    as_number,
    as_path,
    decoding,
    offset_and_scale,
    pack,
    read_bytes,
    read_model,
    write_model,
)
from pata.tasks import (
    Layout,
    Pool,
    Samples,
    Space,
    checked_configs,
    checked_task,
    checked_tasks,
    layout_of,
    layout_record,
    read_layout,
    read_schema,
    schema_record,
)

FORMAT = 2
Sampler = Callable[[np.random.Generator], Samples]
_PILOT_TASKS = 256  # drawn from a sampler, to learn the units and the classes
_MOST_CLASSES = 256


class Amortized:
    """features: your own `torch.nn.Module` from (rows, inputs) to (rows, features); it is copied.
    standardize: scale each input column first. Turn it off for images.
    classify: treat y as class labels.
    steps: of Adam; by default 2,000, or fewer for a short list. Zero only builds `module`.
    batch_size: tasks in a step.
    context_points: the largest context to train on.
    """

    _has_learned_features = True  # which mean nothing beyond the inputs that they were trained on

    def __init__(
        self,
        *,
        features: nn.Module | None = None,
        standardize: bool = True,
        classify: bool = False,
        steps: int | None = None,
        batch_size: int = 32,
        context_points: int = 16,
        learning_rate: float = 3e-3,
        seed: int = 0,
    ) -> None:
        if features is not None and not isinstance(features, nn.Module):
            raise InputError(f"features must be a torch.nn.Module, not {type(features).__name__}")
        self._features = copy.deepcopy(features)
        self._settings: dict[str, Any] = {
            "standardize": as_flag("standardize", standardize),
            "classify": as_flag("classify", classify),
            "steps": None if steps is None else as_count("steps", steps, least=0),
            "batch_size": as_count("batch_size", batch_size, most=65_536),
            "context_points": as_count("context_points", context_points),
            "learning_rate": as_number("learning_rate", learning_rate, above=0, most=1),
            "seed": as_count("seed", seed, least=0, most=2**63 - 1),
        }
        self._fitted: tuple[Network, Codec] | None = None
        self._frozen: tuple[Network, list[torch.Tensor]] | None = None
        self._trained_on: InputRange | None = None
        self._agent: dict[str, int | None] = {}  # what an agent needs to act on it as in training

    def fit(
        self,
        tasks: Iterable[Samples] | Sampler,
        configs: Iterable[Mapping[str, Any]] | Any = None,
        *,
        space: Space | Pool | None = None,
        on_step: Progress | None = None,
    ) -> Self:
        """Train afresh on a list of `Samples`, or on `sampler(rng)`, which draws one.

        `configs` become further inputs. `on_step(done, total)` reports progress.
        """
        settings = self._settings
        generator = np.random.default_rng(settings["seed"])
        if callable(tasks) and configs is not None:
            raise InputError("configs need a list of tasks; with a sampler, put them into x")
        on_step = reporter(on_step)
        listed: list[Any] = checked_tasks(
            [tasks(generator) for _ in range(_PILOT_TASKS)] if callable(tasks) else tasks
        )
        schema, table = checked_configs(configs, space, len(listed))
        codec = Codec(self._layout(listed), schema, self._classes(listed))
        examples = [
            codec.example(task, codec.setting(schema and schema.config(row)))
            for task, row in zip(listed, table, strict=True)
        ]
        schedule = Schedule(
            **{
                name: settings[name]
                for name in ("steps", "batch_size", "context_points", "learning_rate")
            },
            leaves_one_out=settings.get("objective") == "leave_one_out",
        )
        trained_on = InputRange.of(examples)

        def draw(rng: np.random.Generator, count: int) -> list[Example]:
            nonlocal trained_on
            made = (tasks(rng) for _ in range(count))  # type: ignore[operator]
            drawn = [checked_task("the sampler's task", task, codec.layout) for task in made]
            batch = [codec.example(task, np.empty(0), "the sampler's task") for task in drawn]
            trained_on = trained_on.joined(InputRange.of(batch))
            return batch

        with training_mode(settings["seed"]):
            network = self._new_network(
                examples[0].x.shape[1] + len(examples[0].setting), examples[0].y.shape[1]
            )
            self._set_units(network, examples)
            if callable(tasks):
                train(network, draw, schedule, generator, on_step)
            else:
                train_on_list(network, examples, schedule, generator, on_step)
        self._fitted, self._frozen = (network, codec), None
        self._trained_on, self._agent = trained_on, {}
        return self

    def task(
        self, config: Mapping[str, Any] | None = None, data: Samples | None = None
    ) -> AmortizedTask:
        """Adapt to `data`, in any order. Without any, the task is the learned prior."""
        network, codec = self._snapshot(), self._require_fitted()[1]
        setting = codec.setting(config)
        x: Array = np.empty((0, network.sizes.inputs))
        y: Array = np.empty((0, network.sizes.outputs))
        data = None if data is None else codec.layout.conform(data)
        if data is not None and len(data):
            require_factorisable(
                "a context", len(data), 4 * y.shape[1], "Use a subset of the rows."
            )
            x, y = with_setting(data.x, setting), codec.example(data, setting).y
        with own_errors(), torch.inference_mode():
            state = network.adapt(*(torch.tensor(part, device="cpu")[None] for part in (x, y)))
        trained_on = self._trained_on if self._has_learned_features else None
        return AmortizedTask(network, state, codec, setting, trained_on)

    @property
    def module(self) -> Network:
        """The `torch.nn.Module`, for your own training loop. Later tasks see what you change."""
        return self._require_fitted()[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file. Of your own network, only the weights are stored."""
        network, codec = self._require_fitted()
        header = {
            "kind": type(self).__name__,
            "format": FORMAT,
            "settings": self._settings,
            "needs_features": self._features is not None,
            "sizes": [network.sizes.inputs, network.sizes.outputs],
            "layout": layout_record(codec.layout),
            "parameters": codec.schema and schema_record(codec.schema),
            "classes": None if codec.classes is None else codec.classes.tolist(),
            "trained_on": self._trained_on
            and [self._trained_on.low.tolist(), self._trained_on.high.tolist()],
            "agent": self._agent,
        }
        arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        write_model(as_path("path", path), pack(header, arrays), type(self).__name__, FORMAT)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, features: nn.Module | None = None) -> Self:
        """A model written by `save`. If it had your own network, pass one of the same shape."""
        path = as_path("path", path)
        header, arrays = read_model(read_bytes(path, is_ours=True), path, cls.__name__, FORMAT)
        if bool(header.get("needs_features")) != (features is not None):
            had = (
                "a network of its own: pass it as"
                if features is None
                else "no network of its own: drop"
            )
            raise InputError(f"{path} was made with {had} features=")
        with decoding(path, "model"):
            model = cls(features=features, **header["settings"])
            schema = header["parameters"] and read_schema(header["parameters"])
            classes = header["classes"] and np.array(header["classes"])
            codec, sizes = Codec(read_layout(header["layout"]), schema, classes), header["sizes"]
            if ends := header.get("trained_on"):
                model._trained_on = InputRange(*np.array(ends, dtype=float).reshape(2, sizes[0]))
            elif model._settings["standardize"]:
                scaling = arrays["x_offset"], arrays["x_scale"]
                model._trained_on = InputRange.around(*scaling, len(codec.setting(None)))
            model._agent = dict(header.get("agent", {}))
        model._fitted = (model._restore(path, sizes, arrays), codec)
        return model

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {'not fitted' if self._fitted is None else 'fitted'}>"

    def _initialise(self, tasks: Sequence[Samples], memory: int | None) -> None:
        """A new network in the units of `tasks`, for an agent with that `memory` to train."""
        untrained = copy.copy(self)
        untrained._settings = self._settings | {"steps": 0}
        self._fitted, self._frozen = untrained.fit(tasks)._fitted, None
        self._trained_on, self._agent = untrained._trained_on, {"memory": memory}

    def _require_inputs(self, count: int) -> None:
        if self._fitted is None:
            raise InputError("the agent is not trained; call fit() first")
        if (sizes := self.module.sizes).inputs != count or self._fitted[1].layout.outputs != 1:
            raise InputError(
                f"the model was fitted to {sizes.inputs} inputs and {sizes.outputs} outputs, but "
                f"the agent has {count} inputs and one reward"
            )

    def _build(self, sizes: Sizes, features: nn.Module | None) -> Network:
        raise NotImplementedError

    def _new_network(self, inputs: int, outputs: int) -> Network:
        features, width = copy.deepcopy(self._features), FEATURES
        if features is not None:
            try:
                with torch.no_grad():
                    rows = torch.zeros(2, inputs, dtype=FLOAT, device="cpu")
                    width = features.cpu().float().eval()(rows).reshape(2, -1).shape[1]
            except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
                raise InputError(
                    f"features fails on a tensor of shape (rows, {inputs}): {error}"
                ) from error
        with torch.device("cpu"):
            return self._build(Sizes(inputs, outputs, width, self._settings["classify"]), features)

    def _restore(self, path: Path, sizes: list[int], arrays: dict[str, Any]) -> Network:
        with training_mode(self._settings["seed"]):
            network = self._new_network(*sizes)
        try:
            network.load_state_dict({n: torch.tensor(a, device="cpu") for n, a in arrays.items()})
        except RuntimeError as error:
            raise InputError(f"the weights in {path} do not fit the network: {error}") from None
        return network.eval()

    def _set_units(self, network: Network, examples: Sequence[Example]) -> None:
        wanted = {"x": self._settings["standardize"], "y": not self._settings["classify"]}
        for name in (name for name, scales in wanted.items() if scales):
            offset, scale = offset_and_scale(np.concatenate([getattr(e, name) for e in examples]))
            getattr(network, f"{name}_offset")[: len(offset)] = torch.from_numpy(offset)
            getattr(network, f"{name}_scale")[: len(scale)] = torch.from_numpy(scale)

    def _layout(self, tasks: Sequence[Any]) -> Layout:
        if not isinstance(tasks[0], Samples):
            raise InputError(
                f"{type(self).__name__} takes pata.Samples; for a Trajectory use pata.MetaGP"
            )
        return layout_of(tasks)

    def _classes(self, tasks: Sequence[Samples]) -> Array | None:
        if not self._settings["classify"]:
            return None
        classes = np.unique(np.concatenate([task.y for task in tasks]))
        if tasks[0].y.shape[1] != 1 or not 2 <= len(classes) <= _MOST_CLASSES:
            raise InputError(
                f"with classify=True, y must be one column of 2 to {_MOST_CLASSES} labels; it has "
                f"{tasks[0].y.shape[1]} columns and {len(classes)} distinct values"
            )
        return classes

    def _snapshot(self) -> Network:
        """A float64 copy for predicting, made again whenever the weights have changed."""
        network = self.module
        weights = [*network.parameters(), *network.buffers()]
        known = [] if self._frozen is None else self._frozen[1]
        if (
            self._frozen is None
            or len(known) != len(weights)
            or not all(map(torch.equal, known, weights))
        ):
            frozen = copy.deepcopy(network).cpu().double().eval()
            self._frozen = frozen, [weight.detach().clone() for weight in weights]
        return self._frozen[0]

    def _require_fitted(self) -> tuple[Network, Codec]:
        if self._fitted is None:
            raise InputError("the model is not fitted; call fit(tasks) first")
        return self._fitted
