"""The sheets of a spreadsheet's file.

openpyxl reads xlsx, as it tells errors and formulas from empty cells, and streams the rows.
python-calamine reads the formats that openpyxl cannot: xls, xlsb and ods.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pata.support import InputError, listing
from pata.tables._cells import Formula, Sheet, filled

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 5_000_000
_MOST_UNZIPPED = 500_000_000  # bytes
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_STALE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")  # Programs set it; spreadsheets clear it.

Page = dict[int, list[Any]]  # the rows that hold anything, by their number


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def workbook_sheets(path: Path, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
            book = _Xlsx(content) if _is_xlsx(path, content) else _OtherWorkbook(content)
            titles = [
                t for t in book.titles if wanted is None or t.casefold() == str(wanted).casefold()
            ]
            pages = {title: book.page(title) for title in titles}
    except _TooLargeError:
        raise InputError(
            f"{path} has a sheet of over {_MOST_CELLS:,} cells, the limit for a workbook; "
            "save the table as CSV, or delete what lies far outside it"
        ) from None
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Damage comes up as any error of a parser, or as Rust's panic.
        raise InputError(f"{path} is not a readable xlsx, xls or ods workbook: {error}") from None
    if not pages:
        raise InputError(f"{path} has no sheet {wanted!r}; it has {listing(book.titles)}")
    sheets = []
    for title, page in pages.items():
        width = max(map(len, page.values()), default=0)
        rows = ((number, row + [None] * (width - len(row))) for number, row in page.items())
        source = f"{path}, sheet {title!r}" if len(book.titles) > 1 else str(path)
        sheets.append(Sheet(source, filled(rows)))
    return sheets


class _TooLargeError(Exception):
    pass


def _is_xlsx(path: Path, content: bytes) -> bool:
    if content.startswith(_OLD_EXCEL):
        return False
    entries = {e.filename: e.file_size for e in zipfile.ZipFile(io.BytesIO(content)).infolist()}
    if sum(entries.values()) > _MOST_UNZIPPED:
        raise InputError(
            f"{path} unpacks to over {_MOST_UNZIPPED // 10**6} MB, the limit for a workbook; "
            "save the table as CSV"
        )
    return not {"content.xml", "xl/workbook.bin"} & set(entries)


def _require_room(rows: int, width: int) -> None:
    if rows * width > _MOST_CELLS:
        raise _TooLargeError


def _fill_merged(page: Page, top: int, bottom: int, place: int) -> None:
    """A value merged downwards holds for each row."""
    value = (page.get(top, [])[place : place + 1] or [None])[0]
    for number in range(top + 1, min(bottom, next(reversed(page), 0)) + 1):
        if row := page.get(number):
            row += [None] * (place + 1 - len(row))
            row[place] = value


class _Xlsx:
    def __init__(self, content: bytes) -> None:
        self._content, self._values = content, self._open(content, data_only=True)
        self.titles = [page.title for page in self._values.worksheets]

    def page(self, title: str) -> Page:
        from openpyxl.utils import range_boundaries

        page, width = {}, 0
        for number, values in self._rows(self._values[title], values_only=True):
            if left := len(values) - values.count(None):
                end = 0
                while left:  # Formatting may reach far beyond the values.
                    left, end = left - (values[end] is not None), end + 1
                page[number], width = list(values[:end]), max(width, end)
                _require_room(len(page), width)
        # A streamed sheet offers neither its merged ranges nor a way to ask if it has formulas.
        with zipfile.ZipFile(io.BytesIO(self._content)) as archive:
            xml = archive.read(vars(self._values[title])["_worksheet_path"])
            books = (name for name in archive.namelist() if name.endswith("workbook.xml"))
            is_stale = any(_STALE.search(archive.read(name)) for name in books)
        if _FORMULA.search(xml):
            self._mark_formulas(title, page, is_stale=is_stale)
        for reference in _MERGED.findall(xml):
            left, top, _, bottom = range_boundaries(reference.decode())
            _fill_merged(page, top, bottom, left - 1)
        return page

    def _mark_formulas(self, title: str, page: Page, *, is_stale: bool) -> None:
        """A program that writes a formula leaves its result empty, or zero throughout."""
        found: dict[int, list[tuple[int, Any]]] = {}
        formulas = self._rows(self._open(self._content, data_only=False)[title], values_only=False)
        results = self._rows(self._values[title], values_only=False)
        for (number, cells), (_, stored) in zip(formulas, results, strict=True):
            for place, cell in enumerate(cells if number in page else ()):
                if cell.data_type == "f" and (is_stale or stored[place].data_type != "str"):
                    found.setdefault(place, []).append((number, stored[place].value))
        for place, cells in found.items():
            is_blank = is_stale and not any(value for _, value in cells)
            for number in (number for number, value in cells if is_blank or value is None):
                page[number] += [None] * (place + 1 - len(page[number]))
                page[number][place] = Formula("=")

    @staticmethod
    def _open(content: bytes, *, data_only: bool) -> Any:
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)

    @staticmethod
    def _rows(page: Any, *, values_only: bool) -> Iterator[tuple[int, Any]]:
        page.reset_dimensions()  # The stated size counts cells that are merely formatted.
        return enumerate(page.iter_rows(values_only=values_only), start=1)


class _OtherWorkbook:
    def __init__(self, content: bytes) -> None:
        from python_calamine import CalamineWorkbook

        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.titles = self._book.sheet_names

    def page(self, title: str) -> Page:
        sheet = self._book.get_sheet_by_name(title)
        _require_room(*(last + 1 for last in sheet.end or (0, 0)))
        page: Page = dict(enumerate(sheet.to_python(skip_empty_area=False), start=1))
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            _fill_merged(page, top + 1, bottom + 1, left)
        return page
