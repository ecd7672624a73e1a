"""An instrument's text, saved as a text file or as a workbook."""

import csv
import io
from pathlib import Path

import openpyxl


def saved(text, name="a.csv", encoding="utf-8", delimiter=","):
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in csv.reader(io.StringIO(text), delimiter=delimiter):
            book.active.append([float(c) if c.replace(".", "").isdigit() else c for c in row])
        book.save(name)
    else:
        Path(name).write_bytes(text.encode(encoding))
    return name
