"""Fills the templates. They escape every value, so a user's text stays text."""

import base64
import hashlib
from importlib import resources
from typing import Any

import jinja2
from matplotlib.figure import Figure

from pata.report._drawing import as_svg
from pata.tasks import describe

METRICS = ["nrmse", "rmse", "llh", "coverage"]
Section = dict[str, Any]  # what the template of that name shows


def _svg(figure: Figure) -> str:
    """For an `img` element, within which a browser runs no script and fetches nothing."""
    return base64.b64encode(as_svg(figure)).decode()


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pata.report"), autoescape=True, trim_blocks=True
)
_TEMPLATES.filters |= {"svg": _svg, "configs": lambda configs: "; ".join(map(describe, configs))}


def page(title: str, **sections: Section) -> bytes:
    template = _TEMPLATES.get_template("base.html")
    script = (resources.files("pata.report") / "templates" / "explorer.js").read_text("utf-8")
    # The page's policy lets only this script run, whatever a user's text may hold.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return template.render(
        title=title, sections=sections, metrics=METRICS, script=script, digest=digest
    ).encode(errors="replace")
