"""Arrays and a JSON header as one checksummed block of bytes (NumPy's npz). Never a pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pata.support._errors import StorageError
from pata.support._files import read_bytes, require_format
from pata.support._writing import write_file

Record = dict[str, Any]  # a JSON object of a stored format
_HEADER = "header"


def to_json(content: Any) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray) and not isinstance(value, np.floating):
            return value.tolist()
        return float(value)

    return json.dumps(content, allow_nan=False, default=plain)


def pack(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    entries: dict[str, Any] = {_HEADER: np.frombuffer(to_json(header).encode(), np.uint8), **arrays}
    np.savez(buffer, **entries)
    return buffer.getvalue()


def unpack(content: bytes) -> tuple[Record, dict[str, Any]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
            raise ValueError("an entry is compressed")
        # Read whole, so that each entry's checksum is verified before it is parsed.
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }
    return json.loads(arrays.pop(_HEADER).tobytes()), arrays


def read_model(content: bytes, path: Path, kind: str, newest: int) -> tuple[Record, dict[str, Any]]:
    with decoding(path, "model"):
        header, arrays = unpack(content)
        if header["kind"] != kind:
            raise StorageError(
                f"{path} is not a pata model file of {kind}, but of {header['kind']}"
            )
        require_format(path, "model", header["format"], newest)
    return header, arrays


def write_model(path: Path, content: bytes, kind: str, newest: int) -> None:
    def is_a_model(old: Path) -> bool:
        try:
            return bool(read_model(read_bytes(old, is_ours=True), path, kind, newest))
        except StorageError as error:
            raise StorageError(f"only a saved model is overwritten, and {error}") from None

    write_file(path, content, is_ours=is_a_model)


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Whatever goes wrong in making sense of a file's content is the file's fault."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        LookupError,
        OverflowError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise StorageError(f"{path} is damaged, or is not a pata {kind} file: {error}") from error
