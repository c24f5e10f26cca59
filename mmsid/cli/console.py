"""How commands print lines, messages and progress."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from mmsid.visualization.text import printable


def show(lines: Iterable[str], file: TextIO | None = None) -> None:
    encoding = (file or sys.stdout).encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=file)


def say(message: str) -> None:
    show([f"mmsid: {message}"], sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that takes the work done and its total, and shows them in a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, disable=not console.is_terminal)
    task = bar.add_task(title)

    def progress(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # Not before, so that a wrong call prints its message alone.

    try:
        yield progress
    finally:
        if bar.live.is_started:
            bar.stop()
