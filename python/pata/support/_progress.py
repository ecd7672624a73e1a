"""Shows that long work is going on: a bar in a terminal or a notebook, and otherwise log lines."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_LOGGER = logging.getLogger("pata")
_PATIENCE, _LOG_INTERVAL = 2.0, 5.0  # seconds


class Progress:
    """Only the outermost shows. Steps of inner ones keep it alive."""

    def __init__(self, title: str, total: int | None, *, is_eager: bool) -> None:
        self._title, self._total, self._is_eager = title, total, is_eager
        self._start, self._done, self._note = time.monotonic(), 0, ""
        self._due = self._start + _PATIENCE * (not is_eager)
        self._outer = _OUTERMOST.get()
        self._bar: Any = None

    def __call__(self, note: str = "", done: int | None = None, total: int | None = None) -> None:
        """Counts one step, or sets how many are done."""
        self._done, self._note, self._total = done or self._done + 1, note, total or self._total
        (still_working if self._outer else self._show)()

    def _show(self) -> None:
        if (now := time.monotonic()) < self._due:
            return
        bar = self._bar = self._bar or _new_bar(self._title, self._start)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=self._done, total=self._total, note=self._note)
            return
        count = f"{self._done}/{self._total}" if self._total else ""
        words = self._title, count, self._note or f"after {now - self._start:.0f} s"
        _LOGGER.info("%s", " ".join(filter(None, words)))
        self._due = now + _LOG_INTERVAL * (not self._is_eager)


_OUTERMOST: ContextVar[Progress | None] = ContextVar("progress", default=None)


def still_working() -> None:
    """For a step of work whose extent is not known."""
    if (outer := _OUTERMOST.get()) is not None and not outer._is_eager:
        outer._show()


@contextmanager
def progress(title: str, total: int | None = None, *, is_eager: bool = False) -> Iterator[Progress]:
    """It shows only after two seconds, unless it `is_eager`; and then it logs every step."""
    advance = Progress(title, total, is_eager=is_eager)
    token = _OUTERMOST.set(advance._outer or advance)
    try:
        if is_eager and advance._outer is None:
            advance._bar = _new_bar(title, advance._start)
        yield advance
    finally:
        _OUTERMOST.reset(token)
        if advance._bar is not None:
            advance._bar.stop()


def _new_bar(title: str, start: float) -> Any:
    """None where no person is watching."""
    from rich import console, progress as bars

    screen = console.Console(stderr=True)
    if not (screen.is_terminal or screen.is_jupyter):
        return None
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
        console=screen,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(title, total=None, note="")
    bar.tasks[0].start_time = start
    bar.start()
    return bar
