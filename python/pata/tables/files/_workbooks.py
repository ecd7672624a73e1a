"""The sheets of a spreadsheet's file.

openpyxl reads xlsx, as it tells errors and formulas from empty cells, and streams the rows.
python-calamine reads the formats that openpyxl cannot: xls, xlsb and ods. It gives no formats of
cells, so those of xls come from xlrd.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pata.support import InputError, listing, places_of
from pata.tables._cells import Formula, HoursAndMinutes, Sheet, filled
from pata.tables.files import _archives
from pata.tables.files._number_formats import TELLING_STYLE, with_format

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 5_000_000
_MOST_UNZIPPED = 500_000_000  # bytes
# The days from which Excel counts, on Windows and on old Macs. A time of over 24 hours that is
# formatted as one of the day comes as a date soon after.
_EPOCHS = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}
_DAY_ZERO, _LONGEST_DAYS = datetime(1899, 12, 30), 10_000  # More days than those are a date.
_FINE_TIME = re.compile(r"[\[\]hms:]+s\]?\.0+(;@)?")
_STRIKE = re.compile(rb'[<:]strike(?! val="(0|false)")')

Page = dict[int, list[Any]]  # the rows that hold anything, by their number


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def workbook_sheets(path: Path, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
            book = _opened(path, content, wanted)
            pages = {title: book.page(title) for title in _chosen(book.titles, wanted)}
            struck = {title: book.struck(title) for title in pages}
    except _TooLargeError:
        raise InputError(
            f"{path} has a sheet of over {_MOST_CELLS:,} cells, the limit for a workbook; "
            "save the table as CSV, or delete what lies far outside it"
        ) from None
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Damage comes up as any error of a parser, or as Rust's panic.
        raise InputError(f"{path} is not a readable xlsx, xls or ods workbook: {error}") from None
    if not book.titles:
        raise InputError(f"{path} has no sheet of cells")
    if not pages:
        raise InputError(f"{path} has no sheet {wanted!r}; it has {listing(book.titles)}")
    sheets = []
    for title, page in pages.items():
        width = max(map(len, page.values()), default=0)
        rows = (
            (n, [*map(_as_meant, row), *[None] * (width - len(row))]) for n, row in page.items()
        )
        source = f"{path}, sheet {title!r}" if len(book.titles) > 1 else str(path)
        sheets.append(Sheet(source, filled(rows), title=title, struck=struck[title]))
    return sheets


class _TooLargeError(Exception):
    pass


def _chosen(titles: list[str], wanted: str | None) -> list[str]:
    return titles if wanted is None else [titles[p] for p in places_of(str(wanted), titles)]


def _as_meant(value: Any) -> Any:
    if isinstance(value, date) and value.year in _EPOCHS and value.month < 3:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return moment - _EPOCHS[value.year]
    return value


def _with_format(value: Any, form: str) -> Any:
    if _FINE_TIME.fullmatch(form) and type(value) in (int, float):
        if "[" not in form and value > _LONGEST_DAYS:
            return _DAY_ZERO + timedelta(milliseconds=round(value * 86_400_000))
        return timedelta(days=value) if "[" in form or not 0 <= value < 1 else _time_of_day(value)
    if isinstance(value, time) and re.fullmatch("hh?:mm(;@)?", form):
        return HoursAndMinutes(value)
    return with_format(value, form) if type(value) in (int, float) else value


def _time_of_day(days: float) -> time:
    return (datetime.min + timedelta(days=days)).time()


def _opened(path: Path, content: bytes, wanted: str | None) -> "_Xlsx | _OtherWorkbook":
    if content.startswith(_OLD_EXCEL):
        return _Xls(content)
    archive = _archives.opened(content)
    entries = {entry.filename: entry.file_size for entry in archive.infolist()}
    if sum(entries.values()) > _MOST_UNZIPPED:
        raise InputError(
            f"{path} unpacks to over {_MOST_UNZIPPED // 10**6} MB, the limit for a workbook; "
            "save the table as CSV"
        )
    if "content.xml" in entries:
        _require_room(_archives.ods_areas(archive))
        return _Ods(archive)
    if "xl/workbook.bin" in entries:
        return _OtherWorkbook(content)
    for name in _sheet_parts(archive, wanted):
        _require_room(_archives.xlsx_areas(archive, name))
    return _Xlsx(_archives.as_transitional(archive) if _archives.is_strict(archive) else content)


def _sheet_parts(archive: zipfile.ZipFile, wanted: str | None) -> list[str]:
    """Those that will be read. openpyxl would tell only after it has parsed all texts."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path

    parts = {}
    for book in _workbook_parts(archive):
        targets = {link.Id: link.target for link in get_dependents(archive, get_rels_path(book))}
        for sheet in ElementTree.fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet"):
            link = next((own for key, own in sheet.items() if key.endswith("}id")), None)
            parts[sheet.attrib["name"]] = targets.get(link)
    chosen = {parts[title] for title in _chosen([*parts], wanted)}
    return [name for name in archive.namelist() if name in chosen]


def _workbook_parts(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if name.endswith("workbook.xml")]


def _require_room(areas: Iterable[int]) -> None:
    if any(area > _MOST_CELLS for area in areas):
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
        from openpyxl.styles.numbers import BUILTIN_FORMATS_MAX_SIZE

        self._archive = _archives.opened(content)
        self._book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        self.titles = [page.title for page in self._book.worksheets]
        styles = [
            self._archive.read(n) for n in self._archive.namelist() if n.endswith("styles.xml")
        ]
        self._has_strikes = any(map(_STRIKE.search, styles))
        # openpyxl would round these to milliseconds.
        inner = vars(self._book)
        forms = enumerate(inner["_number_formats"], start=BUILTIN_FORMATS_MAX_SIZE)
        fine = {number for number, form in forms if _FINE_TIME.fullmatch(form)}
        coarse = {p for p, own in enumerate(inner["_cell_styles"]) if own.numFmtId not in fine}
        inner["_date_formats"] = coarse.intersection(inner["_date_formats"])
        self._has_telling_styles = bool(fine) or any(map(TELLING_STYLE.search, styles))

    def page(self, title: str) -> Page:
        sheet, page, width = self._book[title], {}, 0
        sheet.reset_dimensions()  # The stated size counts cells that are merely formatted.
        for number, values in enumerate(self._rows(sheet), start=1):
            if left := len(values) - values.count(None):
                end = 0
                while left:  # Formatting may reach far beyond the values.
                    left, end = left - (values[end] is not None), end + 1
                page[number], width = list(values[:end]), max(width, end)
                _require_room([len(page) * width])
        # A streamed sheet offers neither its merged ranges nor its formulas beside their results.
        xml = self._archive.read(vars(sheet)["_worksheet_path"])
        if any(sign in xml for sign in (b"<f", b":f", b"mergeCell")):
            self._complete(page, xml)
        return page

    def struck(self, title: str) -> frozenset[tuple[int, int]]:
        rows = self._book[title].iter_rows() if self._has_strikes else ()
        cells = (cell for row in rows for cell in row if cell.value is not None)
        return frozenset((cell.row, cell.column - 1) for cell in cells if cell.font.strike)

    def _rows(self, sheet: Any) -> Iterable[tuple[Any, ...]]:
        """Bare values are quicker to read, so formats are looked at only if any shows a unit."""
        if not self._has_telling_styles:
            return sheet.iter_rows(values_only=True)
        rows = sheet.iter_rows()
        return (tuple(_with_format(c.value, c.number_format or "") for c in row) for row in rows)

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
        books = _workbook_parts(self._archive)
        found = (
            ElementTree.fromstring(self._archive.read(name)).find("{*}calcPr") for name in books
        )
        return any(own is not None and own.get("fullCalcOnLoad") in ("1", "true") for own in found)


class _OtherWorkbook:
    def __init__(self, content: bytes) -> None:
        from python_calamine import CalamineWorkbook

        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.titles = self._book.sheet_names

    def struck(self, _title: str, /) -> frozenset[tuple[int, int]]:
        """Its reader shows no fonts."""
        return frozenset()

    def page(self, title: str) -> Page:
        from python_calamine import CellError

        sheet = self._book.get_sheet_by_name(title)
        last_row, last_place = sheet.end or (0, 0)
        _require_room([(last_row + 1) * (last_place + 1)])
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        page: Page = {
            number: [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for number, row in enumerate(rows, start=1)
        }
        for row, place, form in self._formats(title):
            page[row + 1][place] = _with_format(page[row + 1][place], form)
        for top, bottom, left in self._merges(title):
            _fill_merged(page, top + 1, bottom + 1, left)
        return page

    def _formats(self, _title: str, /) -> Iterable[tuple[int, int, str]]:
        """The row and place of cells, from zero, each with its format. Its reader shows none."""
        return ()

    def _merges(self, title: str) -> Iterable[tuple[int, int, int]]:
        """The top row, bottom row and place of each, from zero."""
        ranges = self._book.get_sheet_by_name(title, load_merged_cells=True).merged_cell_ranges
        return [(top, bottom, left) for (top, left), (bottom, _) in ranges]


class _Ods(_OtherWorkbook):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        super().__init__(_archives.with_plain_texts(archive))
        self._archive = archive

    def _formats(self, title: str, /) -> Iterable[tuple[int, int, str]]:
        return _archives.ods_formats(self._archive, title)

    def _merges(self, title: str) -> Iterable[tuple[int, int, int]]:
        return _archives.ods_merges(self._archive, title)


class _Xls(_OtherWorkbook):
    def __init__(self, content: bytes) -> None:
        import xlrd

        super().__init__(content)
        self._styled = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
        )

    def struck(self, title: str, /) -> frozenset[tuple[int, int]]:
        fonts = [self._styled.font_list[own.font_index] for own in self._styled.xf_list]
        cells = self._styles(title) if any(font.struck_out for font in fonts) else ()
        return frozenset((row + 1, place) for row, place, own in cells if fonts[own].struck_out)

    def _formats(self, title: str, /) -> Iterable[tuple[int, int, str]]:
        known = (self._styled.format_map.get(own.format_key) for own in self._styled.xf_list)
        forms = [(own and own.format_str) or "" for own in known]
        return ((row, place, forms[style]) for row, place, style in self._styles(title))

    def _styles(self, title: str) -> Iterator[tuple[int, int, int]]:
        """The row, the place and the style of each cell that holds anything."""
        for row, cells in enumerate(self._styled.sheet_by_name(title).get_rows()):
            yield from ((row, p, own.xf_index) for p, own in enumerate(cells) if own.value != "")
