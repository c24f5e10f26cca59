"""How commands print lines, tables, messages and progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TextIO

from mmsid.visualization.text import printable

FAILURES_SHOWN = 20


def show(lines: Iterable[str], file: TextIO | None = None) -> None:
    encoding = (file or sys.stdout).encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=file)


def say(message: str) -> None:
    show([f"mmsid: {message}"], sys.stderr)


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table whose first column is flush left, and the others flush right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def name_broken(broken: Sequence[Mapping[str, str]]) -> int:
    """Name the files that were not scored, and return the exit status."""
    if broken:
        say(f"Broken files, left out: {len(broken):,}")
        show([f"  {file['path']}: {file['error']}" for file in broken[:FAILURES_SHOWN]], sys.stderr)
    if (rest := len(broken) - FAILURES_SHOWN) > 0:
        show([f"  and {rest:,} more"], sys.stderr)
    return 1 if broken else 0


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that takes the work done and its total, and shows them in a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # One video or one round trip can outlast the default period of the time estimate.
    bar = Progress(
        *columns, console=console, disable=not console.is_terminal, speed_estimate_period=300
    )
    task = bar.add_task(title)

    def progress(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # Not before, so that a wrong call prints its message alone.

    try:
        yield progress
    finally:
        if bar.live.is_started:
            bar.stop()
