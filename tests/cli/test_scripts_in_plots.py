"""Names in any script are legible in pictures, on a machine that has no font for them."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import pata

pytestmark = pytest.mark.filterwarnings("error:Glyph", "ignore::pata.PataWarning")

NO_FONT_HAS = "\U00030edd"
SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    root = ElementTree.fromstring(svg)
    assert not list(root.iter(f"{SVG}script"))
    return {"".join(text.itertext()) for text in root.iter(f"{SVG}text")}


def test_the_reports_pictures_hold_names_as_text(tmp_path):
    marked = "<script>&$\\frac$"
    rows = {
        "温度": np.arange(6.0),
        "ตัวทำละลาย": ["水", "पानी", "a\x07b"] * 2,
        marked: [1.0, 3, 2, 5, 4, 0],
        "収率": [1.0, 2.2, 2.9, 4.1, 5.2, 5.8],
    }
    table = pata.Table(rows, config=list(rows)[:3], outputs=["収率"])
    pata.report.write(table, tmp_path / "page.html")
    found = re.findall(r'svg\+xml;base64,([^"]+)', (tmp_path / "page.html").read_text("utf-8"))
    shown = set().union(*(texts(base64.b64decode(picture)) for picture in found))
    assert {*rows, "水", "पानी", "a\ufffdb"} <= shown


def drawn(name, path):
    space = pata.Space({name: (0.0, 1.0)})
    pata.report.save(pata.report.configurations(space, [{name: 0.5}], 1), path)
    return np.asarray(Image.open(path))


def test_a_png_has_an_svg_beside_it_only_while_it_cannot_show_a_name(tmp_path):
    drawn(NO_FONT_HAS, tmp_path / "a.png")
    assert NO_FONT_HAS in texts((tmp_path / "a.svg").read_bytes())
    drawn("θ", tmp_path / "a.png")
    assert not (tmp_path / "a.svg").exists()


def test_a_png_takes_what_its_font_lacks_from_another(tmp_path):
    # Of Matplotlib's own fonts, STIX has these. Their boxes would be alike.
    assert (drawn("Ⓐ", tmp_path / "a.png") != drawn("Ⓑ", tmp_path / "b.png")).any()
    assert not list(tmp_path.glob("*.svg"))


def test_an_animations_captions_tell_names_apart(tmp_path):
    rods, films = [np.array([[[[0, 0], [1, 1.0]]]])], set()
    for index, name in enumerate(["ж", "д", "温", "度"]):
        pata.report.save_animation(rods, [{name: 1}], 0.1, path := tmp_path / f"{index}.gif")
        films.add(Image.open(path).convert("RGB").tobytes())
    assert len(films) == 4


def test_a_sweeps_names_are_not_read_as_mathematics(tmp_path):
    name, curve = f"$\\frac${NO_FONT_HAS}", np.ones((1, 2))
    figure = pata.report.sweep_curves({name: {name: {"nrmse": curve, "llh": curve}}})
    pata.report.save(figure, tmp_path / "a.png")
    assert {name, f"{name}: llh"} <= texts((tmp_path / "a.svg").read_bytes())
