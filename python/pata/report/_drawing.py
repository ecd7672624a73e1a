"""Figures as pictures in which users' names are legible, in whatever script they are written."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from pata.support import remove_summary, write_summary

_DPI = 130
_MOST_SHAPES = 1000  # of one line or scatter, beyond which pixels make the smaller file
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_svg(figure: Figure) -> bytes:
    """Its text stays text, so that the browser draws it with the reader's fonts."""
    for axes in figure.axes:
        for line in axes.lines:
            line.set_rasterized(len(line.get_path()) > _MOST_SHAPES)
        for dots in axes.collections:
            count = np.shape(dots.get_offsets())[0]
            dots.set_rasterized(dots.get_rasterized() or count > _MOST_SHAPES)
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "pata", "svg.image_inline": True}
    with matplotlib.rc_context(settings), _missing_glyphs_ignored():
        figure.savefig(drawn := io.StringIO(), format="svg", dpi=_DPI, metadata={"Date": None})
    return _NOT_IN_XML.sub("\ufffd", drawn.getvalue()).encode(errors="replace")


def save(figure: Figure, path: Path) -> None:
    """As a PNG. If no installed font can draw one of its names, also as an SVG beside it."""
    twin = path.with_suffix(".svg")
    if any(_font_with(sign) is None for text in figure.findobj(Text) for sign in _lacking(text)):
        write_summary(twin, as_svg(figure))
        note = f"This computer has no font for some names; open {twin.name} in a browser."
        figure.supxlabel(note, fontsize=8, parse_math=False)
    else:
        remove_summary(twin)
    with _missing_glyphs_ignored():
        with_fonts(figure).savefig(picture := io.BytesIO(), format="png", dpi=_DPI)
    write_summary(path, picture.getvalue())


def with_fonts(figure: Figure) -> Figure:
    """Each text falls back on the installed fonts that have the characters which its own lacks."""
    for text in figure.findobj(Text):
        if names := {font.name for font in map(_font_with, _lacking(text)) if font}:
            text.set_fontfamily([*text.get_fontfamily(), *sorted(names)])
    return figure


def in_one_font(text: str) -> tuple[str, str]:
    """For Pillow: the file of the font that draws most of `text`, and it with the rest escaped."""
    files = [findfont(FontProperties()), *(font.fname for font in map(_font_with, text) if font)]
    file = max(files, key=lambda file: sum(_has(file, sign) for sign in text))
    return file, "".join(sign if _has(file, sign) else ascii(sign)[1:-1] for sign in text)


def _lacking(text: Text) -> list[str]:
    file = findfont(text.get_fontproperties())
    return [sign for sign in text.get_text() if sign.isprintable() and not _has(file, sign)]


@cache
def _font_with(sign: str) -> FontEntry | None:
    # "Last Resort" fonts have a box for every character.
    fonts = [font for font in fontManager.ttflist if not re.match("[.]?Last ?Resort", font.name)]
    fonts.sort(key=lambda font: (font.style != "normal", font.weight != 400, font.name))
    return next((font for font in fonts if _has(font.fname, sign)), None)


def _has(file: str, sign: str) -> bool:
    return ord(sign) in _characters(file)


@cache
def _characters(file: str) -> frozenset[int]:
    # Matplotlib's list of fonts outlives those that are uninstalled.
    return frozenset(get_font(file).get_charmap() if Path(file).exists() else ())


@contextmanager
def _missing_glyphs_ignored() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
