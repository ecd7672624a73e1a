"""The parts of a zipped workbook, made fit for the libraries that read them."""

import io
import re
import struct
import zipfile
from collections.abc import Callable, Iterator

_CHUNK = 2**20  # bytes
_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAME = re.compile(re.escape(_STRICT) + rb"(\w+)/")
_VALUE = re.compile(rb"<(?:v|is)>")
_VALUE_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d+"[^<>/]*><(?:v|is)>')
_ODS_ERROR = re.compile(rb'<table:table-cell( [^<>]*value-type="error"[^<>]*)>')
_ODS_VALUE = re.compile(rb' (?:office|calcext):[\w-]*value[\w-]*="[^"]*"')
# pandas 2.1 gives a text the attribute of a number, which calamine refuses.
_ODS_TEXT = re.compile(rb'(office:value-type="string") office:value="[^"]*"')
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")  # kind, size
_XLSB_ERRORS, _XLSB_TEXT = (b"\x03", b"\x0b"), b"\x06"


def opened(content: bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(content))


def is_strict(archive: zipfile.ZipFile) -> bool:
    return "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels")


def as_transitional(archive: zipfile.ZipFile) -> bytes:
    """Strict Open XML, under the namespaces that openpyxl knows."""
    usual = rb"http://schemas.openxmlformats.org/\1/2006/"
    return _rewritten(archive, r".*\.(xml|rels)", lambda xml: _STRICT_NAME.sub(usual, xml))


def with_errors_as_texts(archive: zipfile.ZipFile) -> bytes:
    """An ods or xlsb file, in which calamine would take #DIV/0! for an empty cell."""
    if "content.xml" in archive.namelist():
        return _rewritten(archive, r"content\.xml", _ods_with_texts)
    return _rewritten(archive, r"xl/worksheets/[^/]*\.bin", _xlsb_with_texts)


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


def _ods_with_texts(xml: bytes) -> bytes:
    opening = b'<table:table-cell office:value-type="string"%s>'
    xml = _ODS_ERROR.sub(lambda cell: opening % _ODS_VALUE.sub(b"", cell[1]), xml)
    return _ODS_TEXT.sub(rb"\1", xml)


def _xlsb_with_texts(sheet: bytes) -> bytes:
    """A cell's record begins with eight bytes of column and style, and its value follows."""
    from xlrd import error_text_from_code

    parts, copied, end = [], 0, 0
    while record := _XLSB_RECORD.match(sheet, end):
        start = record.end()
        end = start + sum((byte & 127) << 7 * place for place, byte in enumerate(record[2]))
        if record[1] in _XLSB_ERRORS:
            text = error_text_from_code.get(sheet[start + 8], "#VALUE!")
            cell = (
                sheet[start : start + 8] + struct.pack("<I", len(text)) + text.encode("utf-16-le")
            )
            parts += [sheet[copied : record.start()], _XLSB_TEXT, bytes([len(cell)]), cell]
            copied = end
    return b"".join([*parts, sheet[copied:]])
