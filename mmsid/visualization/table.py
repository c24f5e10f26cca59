"""The results table in a terminal or a pipe."""

import sys
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mmsid.visualization.results import Column, ResultsTable, build_table

_BROKEN_SHOWN = 5
_UNLIMITED = 1_000_000
_STYLES = {"heading": "bold", "subset": "", "mean": "bold", "total": "bold"}


def print_table(summary: Mapping[str, Any]) -> None:
    """Print the table, its footnotes, and what was absent or broken, to standard output.

    Nothing is cut or folded. A pipe gets a line a row; in a terminal that is too narrow for
    that, the last columns follow in a table of their own.
    """
    results = build_table(summary)
    screen = Console()
    width = screen.width if screen.is_terminal else _UNLIMITED
    console = Console(width=_UNLIMITED, height=screen.height)

    blocks = [results.groups[0]]
    for group in results.groups[1:]:
        if console.measure(_draw(results, blocks[-1] + group)).maximum <= width:
            blocks[-1] = blocks[-1] + group
        else:
            blocks.append(group)
    for columns in blocks:
        console.print(_draw(results, columns))
        console.print()
    for line in _remarks(results):
        console.print(_text(line))


def _draw(results: ResultsTable, columns: list[Column]) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_column("Subset", no_wrap=True)
    for column in columns:
        table.add_column(f"{column.group}\n{column.title}", justify="right", no_wrap=True)
    for section in results.sections:
        # Most subsets have nothing padded or broken: a table of only those counts skips them.
        rows = [row for row in section if any(row.cells[c] not in ("", "0") for c in columns)]
        if rows and section[0].kind == "heading":
            rows.insert(0, section[0])
        for row in rows:
            indent = "  " if section[0].kind == "heading" and row.kind != "heading" else ""
            name = _text(f"{indent}{row.name} {row.marks}".rstrip())
            table.add_row(name, *(row.cells[column] for column in columns), style=_STYLES[row.kind])
        table.add_section()
    return table


def _remarks(results: ResultsTable) -> list[str]:
    lines = [f"{mark} {text}".lstrip() for mark, text in results.footnotes]
    if results.absent:
        lines += ["", f"Absent, so not tested: {', '.join(results.absent)}"]
    if results.broken:
        lines += ["", f"Broken files, left out of every rate: {len(results.broken):,}"]
        lines += [f"  {path}: {error}" for path, error in results.broken[:_BROKEN_SHOWN]]
        if (rest := len(results.broken) - _BROKEN_SHOWN) > 0:
            lines.append(f"  and {rest:,} more, listed in metrics.json and report.html")
    return lines


def _text(line: str) -> Text:
    """Text that is not read as markup, and that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return Text(line.encode(encoding, "backslashreplace").decode(encoding))
