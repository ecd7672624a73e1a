"""Pieces of a page. Every text goes through `escape` here, so a user's text stays text."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2127; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d9dce1 }
img { max-width: 100%; height: auto }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .8rem 0 }
th, td { padding: .25rem .8rem; text-align: left; border-bottom: 1px solid #e5e7eb;
         white-space: nowrap }
.warning { background: #fff4e5; border-left: 4px solid #d9730d; padding: .5rem .8rem }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</body></html>\n"
    )


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def warning(text: str) -> str:
    return f'<p class="warning">{escape(text[0].upper() + text[1:])}.</p>'


def table(columns: Sequence[str], rows: Iterable[Iterable[Any]], digits: int = 3) -> str:
    def line(tag: str, values: Iterable[Any]) -> str:
        texts = (
            f"{v:.{digits}g}" if isinstance(v, float) else "" if v is None else str(v)
            for v in values
        )
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<div class="scroll"><table>{line("th", columns)}{body}</table></div>'


def folded(summary: str, content: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{content}</details>"


def picture(figure: Figure, description: str) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The page's text has the name.
        figure.savefig(buffer, format="png", dpi=130)
    encoded, width = base64.b64encode(buffer.getvalue()).decode(), round(90 * figure.get_figwidth())
    source = f"data:image/png;base64,{encoded}"
    return f'<p><img alt="{escape(description)}" width="{width}" src="{source}"></p>'
