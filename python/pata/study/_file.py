"""A study's SQLite file. docs/formats.md describes the format.

Each call opens its own connection, so threads, forks and other processes can share the file.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any

from pata.models import SETTINGS, ModelSettings
from pata.study._ledger import Event
from pata.study._records import event_record, read_event, upgraded
from pata.support import ForkGate, InputError, StorageError, decoding, require_format, to_json

FORMAT = 3
_APPLICATION = int.from_bytes(b"pata", "big")
_WAIT_SECONDS = 60.0
_TABLES = (
    "CREATE TABLE setup (record TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE events (number INTEGER PRIMARY KEY, record TEXT NOT NULL, data BLOB,"
    " checksum INTEGER NOT NULL)",
    "CREATE TABLE model (tasks INTEGER NOT NULL, archive BLOB NOT NULL)",
)
# SQLite notes a process's locks in its memory, so a child forked during a transaction would wait
# for a lock that nobody is left to release.
_NOT_WHILE_FORKING = ForkGate()


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host before the path, so a Windows share's goes into the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


class StudyFile:
    def __init__(self, path: Path) -> None:
        if "\0" in str(path):  # SQLite would cut the name there, and use another file.
            raise InputError(f"path is {str(path)!r}; it must not hold a null character")
        self.path = path.absolute()  # The working directory may change while a study runs.
        self._folder = Path(os.path.realpath(path)).parent
        self._setup: str | None = None
        self._checksums: dict[int, int] = {}  # of the events seen, by number

    def is_vacant(self) -> bool:
        """Whether nothing is there, or only what a kill during `create` left."""
        try:
            if self.path.is_file() and Path(f"{self.path}-journal").is_file():
                with self._transaction() as connection:  # The first read rolls it back.
                    connection.execute("SELECT 1 FROM sqlite_master").fetchone()
            return not (self.path.is_file() and self.path.stat().st_size)
        except OSError as error:
            raise StorageError(f"cannot use {self.path}: {error.strerror}") from None

    def keeps_fits_of(self, settings: ModelSettings | None) -> bool:
        """Whether the study was made with these. A setting that the file lacks has its default."""
        stored = json.loads(self._setup or "")["model"]
        return stored is not None and SETTINGS.read(stored) == settings

    def create(self, setup: dict[str, Any]) -> None:
        taken = StorageError(
            f"{self.path} exists, and is left as it is; continue it with pata.Study.open(path), "
            "or choose another path"
        )
        if not self.is_vacant() or self.path.is_dir():
            raise taken
        if not self.path.parent.is_dir():
            raise StorageError(f"cannot write {self.path}: its folder does not exist")
        record = to_json(setup)
        with self._transaction(write=True, mode="rwc") as connection:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise taken
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
            for statement in _TABLES:
                connection.execute(statement)
            connection.execute("INSERT INTO setup VALUES (?, ?)", (record, _checksum(record)))
        self._setup = record

    def read_setup(self) -> dict[str, Any]:
        if self.is_vacant():
            raise StorageError(f"there is no study file at {self.path}")
        with self._transaction() as connection, decoding(self.path, "study"):
            ours = connection.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            require_format(self.path, "study", version if ours else None, FORMAT)
            if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise ValueError(verdict)
            record, checksum = connection.execute("SELECT record, checksum FROM setup").fetchone()
            if checksum != _checksum(record):
                raise ValueError("the settings fail their checksum")
            self._setup = record
            return upgraded(json.loads(record))

    def events_after(self, count: int) -> list[Event]:
        with self._transaction() as connection:
            return self._events_after(connection, count)

    def append(
        self, count: int, decide: Callable[[list[Event]], Sequence[Event]]
    ) -> Sequence[Event]:
        """Under the write lock, shows `decide` what others added after the first `count` events,
        and stores those that it returns. They are on the disk when this returns.
        """
        written: dict[int, int] = {}
        with self._transaction(write=True) as connection:
            others = self._events_after(connection, count)
            events = decide(others)
            for number, event in enumerate(events, start=count + len(others) + 1):
                record, data = event_record(event, self._folder)
                row = (number, record, data, _checksum(record, data))
                connection.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)
                written[number] = row[-1]
            if events:  # An earlier release might misread them.
                connection.execute(f"PRAGMA user_version = {FORMAT}")
        self._checksums.update(written)
        return events

    def read_model(self, revision: int) -> bytes | None:
        with self._transaction() as connection:
            row = connection.execute(
                "SELECT archive FROM model WHERE tasks = ?", (revision,)
            ).fetchone()
        return None if row is None else row[0]

    def write_model(self, revision: int, archive: bytes) -> None:
        with self._transaction(write=True) as connection:
            self._require_same(connection, max(list(self._checksums), default=0))
            if connection.execute("SELECT 1 FROM model WHERE tasks > ?", (revision,)).fetchone():
                return  # A slow process must not displace a later fit.
            connection.execute("DELETE FROM model")
            connection.execute("INSERT INTO model VALUES (?, ?)", (revision, archive))

    def _require_same(self, connection: sqlite3.Connection, count: int) -> None:
        found = connection.execute(
            "SELECT record = ?, (SELECT checksum FROM events WHERE number = ?) FROM setup",
            (self._setup, count),
        ).fetchone()
        if found != (True, self._checksums.get(count)):
            raise StorageError(
                f"{self.path} was replaced since this study opened it; open it again"
            )

    def _events_after(self, connection: sqlite3.Connection, count: int) -> list[Event]:
        self._require_same(connection, count)
        query = "SELECT number, record, data, checksum FROM events WHERE number > ? ORDER BY number"
        events: list[Event] = []
        with decoding(self.path, "study"):
            for number, record, data, checksum in connection.execute(query, (count,)).fetchall():
                if number != count + len(events) + 1 or checksum != _checksum(record, data):
                    raise ValueError(f"event {count + len(events) + 1} is missing or altered")
                events.append(read_event(record, data, self._folder))
                self._checksums[number] = checksum
        return events

    @contextmanager
    def _transaction(
        self, *, write: bool = False, mode: str = "rw"
    ) -> Iterator[sqlite3.Connection]:
        """Closing without the commit rolls everything back."""
        try:
            address = f"{sqlite_uri(self.path)}?mode={mode}"
            with (
                _NOT_WHILE_FORKING,
                closing(
                    sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
                ) as db,
            ):
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite quotes damaged bytes.
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")):
                raise StorageError(
                    f"{self.path} is damaged, or is not a pata study file: {error}"
                ) from None
            hint = " (is the disk full?)" if name.startswith("SQLITE_IOERR") and write else ""
            verb = "write" if write else "read"
            raise StorageError(
                f"cannot {verb} {self.path}: {error}{hint}; nothing was changed"
            ) from None


def _checksum(record: str, data: bytes | None = None) -> int:
    return zlib.crc32(data or b"", zlib.crc32(record.encode()))
