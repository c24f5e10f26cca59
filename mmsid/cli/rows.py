"""Show ``detect``'s rows on standard output as they come, and its progress on standard error."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from mmsid.io.row_files import RowWriter
from mmsid.visualization.text import printable

Row = dict[str, Any]
Show = Callable[[Row | None], None]


class _Table:
    """Fixed columns with the path last, since no later row's width is known."""

    def start(self) -> None:
        print(f"{'verdict':<8}{'score':>6}  {'file':<9}{'size':<12}path")

    def write(self, row: Row) -> None:
        score = "" if row["error"] else f"{row['score']:.3f}"
        kind = f"{row['container'] or ''} {row['jpeg_quality'] or ''}"
        size = f"{row['width']}x{row['height']}" if row["width"] else ""
        remarks = [row["error"], "padded" if row["padded"] else None]
        if row["box"]:
            where = f"face {row['face']} of {row['faces']}, box {row['box']}"
            remarks.append(f"{where} in frame {row['frame']}" if row["video"] else where)
        notes = "".join(f"  ({remark})" for remark in remarks if remark)
        line = (
            f"{row['verdict'] or 'error':<8}{score:>6}  {kind:<8} {size:<11} {row['path']}{notes}"
        )
        print(printable(line), flush=True)


@contextmanager
def showing(format: str | None, inputs: Iterable[str] | None) -> Iterator[Show]:
    """Give a function that takes each row, or None for an input that needs no work.

    Args:
        format: ``table``, ``csv``, ``jsonl``, or None to print no rows.
        inputs: What the progress bar may count through for its total.
    """
    writer = None
    if format:
        writer = _Table() if format == "table" else RowWriter(sys.stdout.buffer, format)
    started = False
    # Rows of CSV in a terminal would tear through the bar.
    with _progress(inputs, format in (None, "table") or not sys.stdout.isatty()) as advance:

        def show(row: Row | None) -> None:
            nonlocal started
            if writer and row:
                if not started:
                    writer.start()
                started = True
                writer.write(row)
            advance(row is not None)

        yield show


@contextmanager
def _progress(inputs: Iterable[str] | None, wanted: bool) -> Iterator[Callable[[bool], None]]:
    if not (wanted and sys.stderr.isatty()):
        yield lambda scored: None
        return
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class Rate(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Text:
            return Text(f"{task.speed or 0:,.1f} files/s")

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        Rate(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        found: list[int] = []
        skipped = 0

        def advance(scored: bool) -> None:
            nonlocal skipped
            skipped += not scored  # Earlier rows are no work: the bar is of what is left.
            bar.update(task, advance=scored, total=found[0] - skipped if found else None)

        def count(inputs: Iterable[str]) -> None:
            found.append(sum(1 for _ in inputs))
            bar.update(task, total=found[0] - skipped)

        if inputs is not None:
            threading.Thread(target=count, args=[inputs], daemon=True).start()
        yield advance
