"""The parts of a zipped workbook, made fit for the libraries that read them."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

_CHUNK = 2**20  # bytes
_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAME = re.compile(re.escape(_STRICT) + rb"(\w+)/")
_VALUE = re.compile(rb"<(?:v|is)>")
_VALUE_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d+"[^<>/]*><(?:v|is)>')
_ODS_ERROR = re.compile(rb"<table:table-cell( [^<>]*)>(?=<text:p>(#[A-Z]|Err:))")
_ODS_VALUE = re.compile(rb' (?:office|calcext):[\w-]*value[\w-]*="[^"]*"')
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_SHOWN = re.compile(r"(1[:/]|\D*?)-?\d[\d.,'\s]*(?:[eE][+-]\d+)?(.*)")
_ODS_TELLING = re.compile(rb'value-type="(float|percentage)"[^<>]*>\s*<text:p>[\d.,+ E-]*+[^<]')
_ODS_TEXT = re.compile(rb'(office:value-type="string") office:value="[^"]*"')


def opened(content: bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(content))


def is_strict(archive: zipfile.ZipFile) -> bool:
    return "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels")


def as_transitional(archive: zipfile.ZipFile) -> bytes:
    """Strict Open XML, under the namespaces that openpyxl knows."""
    usual = rb"http://schemas.openxmlformats.org/\1/2006/"
    return _rewritten(archive, r".*\.(xml|rels)", lambda xml: _STRICT_NAME.sub(usual, xml))


def with_plain_texts(archive: zipfile.ZipFile) -> bytes:
    """An ods file, without the numbers that some programs give to errors, and pandas to texts."""

    def changed(xml: bytes) -> bytes:
        opening = b'<table:table-cell office:value-type="string"%s>'
        xml = _ODS_ERROR.sub(lambda cell: opening % _ODS_VALUE.sub(b"", cell[1]), xml)
        return _ODS_TEXT.sub(rb"\1", xml)

    return _rewritten(archive, r"content\.xml", changed)


def ods_merges(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[int, int, int]]:
    """The top row, bottom row and place of each cell that is merged downwards, from zero."""
    if b"number-rows-spanned" in (xml := archive.read("content.xml")):
        for rows, places, cell in _ods_cells(xml, title):
            if (height := _count(cell, "rows-spanned")) > 1:
                yield rows[0], rows[0] + height - 1, places[0]


def ods_formats(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[int, int, str]]:
    """The row and place of each number that shows a sign or a unit, and Excel's format for that."""
    if not _ODS_TELLING.search(xml := archive.read("content.xml")):
        return
    is_scaled = b"display-factor" in xml  # In thousands, its text is not the number's unit.
    for rows, places, cell in _ods_cells(xml, title):
        kind = cell.get(f"{_ODS_OFFICE}value-type")
        shown = _SHOWN.fullmatch("".join(t for p in cell.iterfind("{*}p") for t in p.itertext()))
        if shown and (kind == "percentage" or (kind == "float" and not is_scaled)):
            before, after = (re.sub("(.)", r"\\\1", own) for own in shown.groups())
            form = f"{before}0{'%' if kind == 'percentage' else after}"
            yield from ((row, place, form) for row in rows for place in places)


def _ods_cells(xml: bytes, title: str) -> Iterator[tuple[range, range, ElementTree.Element]]:
    """Each with the rows and places that it fills, from zero."""
    tables = ElementTree.fromstring(xml).iter(f"{_ODS_TABLE}table")
    table, rows = next(own for own in tables if own.get(f"{_ODS_TABLE}name") == title), range(0)
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        rows, places = range(rows.stop, rows.stop + _count(row, "rows-repeated")), range(0)
        for cell in row:
            places = range(places.stop, places.stop + _count(cell, "columns-repeated"))
            yield rows, places, cell


def _count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_ODS_TABLE}number-{name}", 1))


def xlsx_areas(archive: zipfile.ZipFile, name: str) -> Iterator[int]:
    """The least area of a sheet's filled cells, as its XML is skimmed. Parsing takes far longer."""
    from openpyxl.utils import column_index_from_string

    rows = width = 0
    for chunk in _chunks(archive, name):
        chunk = chunk.replace(b"x:", b"") if b"<x:" in chunk[:999] else chunk  # as .NET writes it
        filled = [*filter(_VALUE.search, chunk.split(b"</row>")[:-1])]
        for row in filled[:1] + filled[-1:]:
            last = _VALUE_COLUMN.findall(row)[-1:] or [b"A"]
            count = len(_VALUE.findall(row))
            width = max(width, count, column_index_from_string(last[0].decode()))
        rows += len(filled)
        yield rows * width


def ods_areas(archive: zipfile.ZipFile) -> Iterator[int]:
    """Likewise, for one sheet after the other."""
    cells = 0
    for chunk in _chunks(archive, "content.xml"):
        for index, part in enumerate(chunk.split(b"</table:table>")):
            cells = cells * (index == 0) + part.count(b"office:value-type")
            yield cells


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as part:
        while chunk := part.read(_CHUNK):
            yield chunk


def _rewritten(archive: zipfile.ZipFile, names: str, change: Callable[[bytes], bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            part = archive.read(name)
            copy.writestr(name, change(part) if re.fullmatch(names, name) else part)
    return content.getvalue()
