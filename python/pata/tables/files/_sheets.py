"""Opens whatever holds a table: one sheet for each way to read it."""

import os
from typing import Any

import pandas

from pata.support import InputError, as_path, decode_as, read_bytes
from pata.tables._cells import Sheet
from pata.tables.files._delimited import text_sheets
from pata.tables.files._frames import frame_sheet
from pata.tables.files._workbooks import is_workbook, workbook_sheets

_MOST_ROWS = 20_000_000


def sheets_of(name: str, source: Any, *, sheet: str | None, encoding: str | None) -> list[Sheet]:
    if hasattr(source, "columns") and hasattr(source, "itertuples"):
        return [frame_sheet(name, source)]
    if isinstance(source, list) and any(isinstance(own, str | os.PathLike) for own in source):
        raise InputError(f"{name} takes one table, and not a list of files; put their rows in one")
    if isinstance(source, dict | list):
        is_row = isinstance(source, dict) and not any(
            map(pandas.api.types.is_list_like, source.values())
        )
        try:
            return [frame_sheet(name, pandas.DataFrame([source] if is_row else source))]
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be read as rows: {error}") from None
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"{name} must be a path, a pandas data frame or a dict, not {kind}")
    path = as_path(name, source)
    if is_workbook(content := read_bytes(path)):
        return workbook_sheets(path, content, sheet)
    if sheet is not None:
        raise InputError(f"sheet has no effect on {path}, which is not a workbook")
    if len(content) > _MOST_ROWS and max(map(content.count, (b"\n", b"\r"))) > _MOST_ROWS:
        raise InputError(f"{path} has over {_MOST_ROWS:,} rows, the limit for one file")
    remedy = "CSV in UTF-8 or as xlsx, or name its code page with --encoding"
    text, is_assumed = decode_as(path, content, encoding, save_as=remedy)
    return text_sheets(str(path), text, is_code_page_assumed=is_assumed)
