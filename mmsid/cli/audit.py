"""Check whether format, size or compression alone tells the labels apart, and find leaks."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from typing import Any

_FILES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="the data's folder, one split's folder, or a CSV manifest")
    add("--out", metavar="FILE.json", help="where to write the whole result")
    add("--crop", type=int, metavar="PIXELS", help="the side below which an image is padded (256)")
    add("--workers", type=int, metavar="N", help="images to decode at once (one for each core)")


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from mmsid.apis.audit import audit
    from mmsid.visualization.text import printable

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, disable=not console.is_terminal)
    task = bar.add_task("Reading")

    def show(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # Not before, so that a wrong call prints its message alone.

    try:
        result = audit(args.data, out=args.out, crop=args.crop, workers=args.workers, progress=show)
    finally:
        if bar.live.is_started:
            bar.stop()
    encoding = sys.stdout.encoding or "utf-8"
    for line in _lines(result):
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding))
    return 0 if result["passed"] else 1


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    for name, split in result["splits"].items():
        yield from (*_table(name, split), "")
    yield from result["findings"]
    leaks = [f"{leak['path']} repeats {leak['other_path']}" for leak in result["leaks"]]
    broken = [f"{file['path']}: {file['error']}" for file in result["broken"]]
    yield from _section("Shared between splits", _first(leaks))
    yield from _section("Broken files", _first(broken))
    yield from _section("What to do", [f"- {line}" for line in result["advice"]])


def _table(name: str, split: Mapping[str, Any]) -> Iterator[str]:
    from mmsid.evaluation.audit.findings import describe_auc

    rows = [(name, f"{split['real']:,} real", f"{split['fake']:,} fake", "AUC (95% interval)")]
    rows += [
        (f"  {row['title']}", row["real"] or "-", row["fake"] or "-", describe_auc(row))
        for row in split["properties"].values()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "   ".join(map(str.ljust, row, widths)).rstrip()


def _first(lines: list[str]) -> list[str]:
    rest = len(lines) - _FILES_SHOWN
    return lines if rest <= 0 else [*lines[:_FILES_SHOWN], f"and {rest:,} more, which --out lists"]


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"  {line}" for line in lines)] if lines else []
