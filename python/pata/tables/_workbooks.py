"""The sheets of a spreadsheet's file.

openpyxl reads xlsx, as it tells errors and formulas from empty cells, and streams the rows.
python-calamine reads the formats that openpyxl cannot: xls, xlsb and ods.
"""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pata.support import InputError, listing, places_of
from pata.tables._cells import Formula, Sheet, filled

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 5_000_000
_MOST_UNZIPPED = 500_000_000  # bytes

Page = dict[int, list[Any]]  # the rows that hold anything, by their number


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def workbook_sheets(path: Path, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
            book = _Xlsx(content) if _is_xlsx(path, content) else _OtherWorkbook(content)
            places = (
                range(len(book.titles)) if wanted is None else places_of(str(wanted), book.titles)
            )
            titles = [book.titles[place] for place in places]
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
        sheets.append(Sheet(source, filled(rows), title=title))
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
        import openpyxl

        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        self.titles = [page.title for page in self._book.worksheets]

    def page(self, title: str) -> Page:
        sheet, page, width = self._book[title], {}, 0
        sheet.reset_dimensions()  # The stated size counts cells that are merely formatted.
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            if left := len(values) - values.count(None):
                end = 0
                while left:  # Formatting may reach far beyond the values.
                    left, end = left - (values[end] is not None), end + 1
                page[number], width = list(values[:end]), max(width, end)
                _require_room(len(page), width)
        # A streamed sheet offers neither its merged ranges nor its formulas beside their results.
        xml = self._archive.read(vars(sheet)["_worksheet_path"])
        if any(sign in xml for sign in (b"<f", b":f", b"mergeCell")):
            self._complete(page, xml)
        return page

    def _complete(self, page: Page, xml: bytes) -> None:
        """A program that writes a formula leaves its result empty, or zero throughout."""
        from openpyxl.utils import coordinate_to_tuple, range_boundaries

        formulas: dict[int, list[int]] = {}  # their rows, by column
        merged, number, is_stale = [], 0, self._is_stale()
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            if element.tag.endswith("}mergeCell"):
                merged.append(range_boundaries(element.attrib["ref"]))
            elif element.tag.endswith("main}row"):
                number, formula = int(element.get("r", number + 1)), element.tag[:-3] + "f"
                for place, cell in enumerate(element if number in page else ()):
                    if cell.find(formula) is not None and (is_stale or cell.get("t") != "str"):
                        place = (
                            coordinate_to_tuple(cell.attrib["r"])[1] - 1 if cell.get("r") else place
                        )
                        page[number] += [None] * (place + 1 - len(page[number]))
                        formulas.setdefault(place, []).append(number)
                element.clear()
        for place, rows in formulas.items():
            is_blank = is_stale and not any(page[row][place] for row in rows)
            for row in (row for row in rows if is_blank or page[row][place] is None):
                page[row][place] = Formula("=")
        for left, top, _, bottom in merged:
            _fill_merged(page, top, bottom, left - 1)

    def _is_stale(self) -> bool:
        """Programs ask for a calculation on loading, and spreadsheets do not."""
        books = (name for name in self._archive.namelist() if name.endswith("workbook.xml"))
        found = (
            ElementTree.fromstring(self._archive.read(name)).find("{*}calcPr") for name in books
        )
        return any(own is not None and own.get("fullCalcOnLoad") in ("1", "true") for own in found)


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
