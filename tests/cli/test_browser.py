"""The report in headless Chromium. These tests are skipped where that is not installed."""

import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import pata
from families import CONFIGS, X, log_of, started, swing, truth

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</script><img src=x onerror=alert(1)>"
pytestmark = [
    pytest.mark.skipif(
        not (CHROMIUM or os.environ.get("PATA_NEEDS_BROWSER")), reason="no Chromium"
    ),
    pytest.mark.filterwarnings("ignore:no configuration that was measured"),
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(str(fault)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def show(study):
        pata.report.write(study, tmp_path / "page.html", title=HOSTILE)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert faults == []


def test_the_controls_move_the_curve_and_text_stays_text(show):
    space = pata.Space({HOSTILE: (1.0, 3.0), "kind": pata.Choice(["plain", HOSTILE])})
    study = pata.Study(space, seed=0)
    for index, gain in enumerate(np.linspace(1, 3, 6)):
        study.tell(
            {HOSTILE: gain, "kind": HOSTILE if index % 2 else "plain"},
            pata.Samples(X, gain * X + index % 2),
        )
    page = show(study)

    def height():
        return -float(page.get_attribute("polyline.mean", "points").split(",")[-1])

    page.select_option("select", "0")
    heights = [page.fill("input", "0") or height(), page.fill("input", "40") or height()]
    heights.append(page.select_option("select", "1") and height())
    assert heights[0] < heights[1] < heights[2]
    assert page.inner_text("#controls span") == page.inner_text("h1") == HOSTILE
    assert page.inner_text("option >> nth=1") == HOSTILE
    assert page.locator("img[src=x]").count() == 0


def test_the_page_predicts_what_the_model_does_and_shows_the_goals(show):
    def results(config):
        return {"speed": truth(config, 1.0), "wear": config["gain"] ** 2, "tilt": config["shift"]}

    goal = [pata.Maximize("speed"), pata.Minimize("wear"), pata.Within(high=0.7, of="tilt")]
    page = show(study := started(family=results, told=len(CONFIGS), goal=goal))
    page.fill("input >> nth=0", "10")
    config = dict(
        zip(CONFIGS[0], map(float, page.locator("output").all_inner_texts()), strict=True)
    )
    shown = [float(text.split()[1]) for text in page.locator(".result").all_inner_texts()]
    np.testing.assert_allclose(shown, study.model.task(config).predict().mean[0], atol=0.02)
    for picture in ("trade-off", "meeting the spec"):
        assert page.locator(f"img[alt*='{picture}']").count() == 1


@pytest.mark.parametrize(("family", "curves"), [(swing, 2), (log_of, 1)])
def test_runs_over_time_have_their_curves(show, family, curves):
    assert show(started(family=family, told=4)).locator("polyline.mean").count() == curves
