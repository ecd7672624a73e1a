"""Tables as a notebook shows them."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any


def html_table(rows: Sequence[Mapping[str, Any]], remarks: Sequence[str]) -> str:
    import pandas

    table = pandas.DataFrame(rows).to_html(max_rows=60, float_format="{:.4g}".format, na_rep="")
    return table * bool(rows) + "".join(f"<p>{escape(text)}</p>" for text in remarks)
