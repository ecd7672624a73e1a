"""One episode as a GIF, with the agent's belief beside the world."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from pata.aplv._navigation import EXPLORING_STEPS, Outcome, entropy_maps
from pata.aplv.agents._agent import draw
from pata.aplv.agents._q_learning import QLearning
from pata.aplv.agents._trial import Trial
from pata.aplv.worlds._grid import AGENT_COLOUR, box, neighbours
from pata.report import save_frames
from pata.support import Array

_CAPTION, _GAP, _LEGEND = 36, 12, 24  # pixels
_FRAME_MILLISECONDS = 350


def write_episode(outcome: Outcome, seed: int, path: Path) -> None:
    agent, rng = outcome.agent, np.random.default_rng(seed)
    (trial,) = agent._test_trials(1, seed, outcome.env)
    moments = [_moment(agent, trial)]
    while not trial.is_over:
        agent._advance([trial], draw(agent._policy([trial]), rng))
        moments.append(_moment(agent, trial))
    title = "Q of entering each cell" if isinstance(agent, QLearning) else "I(s)"
    low, high = np.percentile([belief for _, belief, _, _ in moments], [2, 98])
    frames = [
        _frame(world, belief, (low, high), cell, caption, title)
        for world, belief, cell, caption in moments
    ]
    save_frames(frames, _FRAME_MILLISECONDS, path)


def entropy_figure(outcome: Outcome, seed: int) -> Figure:
    """Both attempts in one world of traps, and how the first changed the action's entropy."""
    agent, rng = outcome.agent, np.random.default_rng(seed)
    trials = agent._test_trials(1, seed)
    trial = trials[0]
    paths: list[list[Any]] = [[], []]
    world, change = trial.env._picture(), -entropy_maps(agent, trials)[0]
    while not trial.is_over:
        attempt = int(trial.steps_to_explore == 0)
        if attempt and trial.length == 0:
            change += entropy_maps(agent, trials)[0]
        (step,) = agent._advance(trials, draw(agent._policy(trials), rng))
        paths[attempt].append([step.observation, step.next_observation])
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    *attempts, last = figure.subplots(1, 3)
    titles = (f"Exploring for {EXPLORING_STEPS} steps", "The attempt that counts")
    for axes, moves, title in zip(attempts, paths, titles, strict=True):
        axes.imshow(world, extent=(-0.5, len(change) - 0.5, len(change) - 0.5, -0.5))
        rows, columns = np.transpose(moves)
        axes.plot(columns, rows, color=AGENT_COLOUR, linewidth=3, alpha=0.6)
        axes.set_title(title)
    reach = np.log(agent._actions)
    figure.colorbar(last.imshow(change, cmap="RdBu", vmin=-reach, vmax=reach), label="nats")
    last.set_title("Change in the action's entropy")
    return figure


def _moment(agent: Any, trial: Trial) -> tuple[Image.Image, Array, Any, str]:
    phase = "exploring" if trial.steps_to_explore else f"total reward {trial.reward:.2f}"
    return trial.env._picture(), _belief(agent, trial), trial.env._cell, phase


def _belief(agent: Any, trial: Trial) -> Array:
    if not isinstance(agent, QLearning):
        return agent._believe([trial])[0].mean[0]
    shape = trial.env._shape
    entering = {
        target: inputs
        for cell in np.ndindex(shape)
        for target, inputs in zip(neighbours(cell, shape), agent._choices(cell), strict=True)
    }
    inputs = np.array([[entering[cell] for cell in sorted(entering)]])
    return agent._q.values([trial.memory], inputs)[0].reshape(shape)


def _frame(
    world: Image.Image,
    belief: Array,
    limits: tuple[float, float],
    cell: Any,
    caption: str,
    title: str,
) -> Image.Image:
    low, high = limits
    shown = _coloured((belief - low) / max(high - low, 1e-9), world.size)
    ImageDraw.Draw(shown).ellipse(box(cell, 11), fill=AGENT_COLOUR, outline="white")
    frame = Image.new("RGB", (2 * world.width + _GAP, world.height + _CAPTION + _LEGEND), "white")
    for left, picture, text in ((0, world, caption), (world.width + _GAP, shown, title)):
        frame.paste(picture, (left, _CAPTION))
        ImageDraw.Draw(frame).text((left + 4, 10), text, fill="black", font_size=15)
    pen, middle = ImageDraw.Draw(frame), frame.height - _LEGEND // 2
    left, right = world.width + _GAP + 48, frame.width - 48
    frame.paste(_coloured(np.linspace(0, 1, 32)[None], (right - left, 10)), (left, middle - 5))
    pen.text((left - 4, middle), f"{low:.2f}", fill="black", anchor="rm", font_size=12)
    pen.text((right + 4, middle), f"{high:.2f}", fill="black", anchor="lm", font_size=12)
    return frame


def _coloured(levels: Array, size: tuple[int, int]) -> Image.Image:
    colours = colormaps["viridis"](levels.clip(0, 1), bytes=True)[..., :3]
    return Image.fromarray(colours).resize(size, Image.Resampling.NEAREST)
