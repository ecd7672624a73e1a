"""Pictures of learning for control: success by trial, and the last trials in motion."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from pata.report._drawing import in_one_font
from pata.report._plots import BLUE, GREY, save_frames
from pata.support import Array
from pata.tasks import Config, describe

_SIDE, _BORDER = 260, 22  # pixels


def success_curve(rounds: Sequence[Mapping[str, Any]]) -> Figure:
    titles = {"success": "Share that succeed", "cost": "Mean cost"}
    shown = [name for name in titles if rounds[-1][name] is not None]
    figure = Figure(figsize=(4.6 * len(shown), 3.4), layout="constrained")
    figure.suptitle("First trials on new systems")
    for axes, name in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        values = np.array([entry[name] for entry in rounds], dtype=float)
        axes.plot(np.arange(len(rounds)) + 1, values, "o-", color=BLUE)
        axes.set(xlabel="training trials", ylabel=titles[name], xticks=range(1, len(rounds) + 1))
        if name == "success":
            axes.set_ylim(-0.05, 1.05)
    return figure


def save_animation(
    rods: Sequence[Array], configs: Sequence[Config], step: float, path: Path
) -> None:
    """Side by side, at one scale. Each trial's rods are (T, parts, 2, 2)."""
    points = np.concatenate([own.reshape(-1, 2) for own in rods])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    scale = (_SIDE - 2 * _BORDER) / (np.ptp(points, axis=0).max() or 1.0)
    files, captions = zip(*(in_one_font(describe(config)) for config in configs), strict=True)
    fonts, frames = [ImageFont.truetype(file, 10) for file in files], []
    for moment in zip(*rods, strict=True):
        frames.append(Image.new("RGB", (_SIDE * len(rods), _SIDE), "white"))
        draw = ImageDraw.Draw(frames[-1])
        for place, parts in enumerate(moment):
            draw.text((place * _SIDE + 6, 4), captions[place], fill=GREY, font=fonts[place])
            for ends in (parts - centre) * [scale, -scale] + [(place + 0.5) * _SIDE, _SIDE / 2]:
                draw.line(ends.ravel().tolist(), fill=BLUE, width=5)
    save_frames(frames, 1000 * step, path)
