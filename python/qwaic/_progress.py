"""A progress bar for terminals and notebooks."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

#: Called with a stage, its steps that are done and all of them.
Watcher: TypeAlias = Callable[[str, int, int], object]
#: None shows a bar on a terminal or in a notebook, True always and False never.
Progress: TypeAlias = bool | Watcher | None

#: A run that ends within so many seconds shows no bar.
PATIENCE = 0.7
#: The least time between two drawings, as a notebook keeps each.
PAUSE = 0.2
CELLS = 20


class _Bar:
    def __init__(self) -> None:
        self.due, self.width = time.monotonic() + PATIENCE, 0

    def __call__(self, stage: str, done: int, steps: int) -> None:
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + PAUSE
            self.draw(f"{stage[:48]} [{'#' * (CELLS * done // steps):<{CELLS}}] {done / steps:4.0%}")

    def announce(self, forecast: str) -> None:
        print(forecast, file=sys.stderr, flush=True)

    def draw(self, line: str, end: str = "") -> None:
        print(f"\r{line:<{self.width}}", end=end, file=sys.stderr, flush=True)
        self.width = len(line)


@contextmanager
def watching(progress: Progress) -> Iterator[Watcher | None]:
    if callable(progress):
        yield progress
        return
    if progress is None:
        stream = sys.stderr
        progress = stream is not None and (stream.isatty() or type(stream).__module__.startswith("ipykernel"))
    bar = _Bar()
    try:
        yield bar if progress else None
    finally:
        if bar.width:
            bar.draw("", end="\r")
