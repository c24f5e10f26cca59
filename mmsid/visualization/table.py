"""The results table in a terminal or a pipe."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mmsid.visualization.columns import Column
from mmsid.visualization.results import DIFFERENCE, PAIRED, ResultsTable, build_table
from mmsid.visualization.text import printable

_BROKEN_SHOWN = 5
_UNLIMITED = 1_000_000
_STYLES = {"heading": "bold", "subset": "", "mean": "bold", "total": "bold"}


def print_table(summary: Mapping[str, Any], above: Sequence[str] = ()) -> None:
    """Print lines of text, the table, its footnotes and what was absent or broken.

    Nothing is cut or folded. A pipe gets a line a row; in a terminal that is too narrow for
    that, the last columns follow in a table of their own.
    """
    results = build_table(summary)
    _print(results, above, results.groups[0][:1])
    _say(_remarks(results))


def print_comparison(comparison: Mapping[str, Any], names: Sequence[str]) -> None:
    """Print each run's table, then the difference with an interval for each leading column."""
    tables = [build_table(summary) for summary in comparison["runs"]]
    for letter, name, results in zip("AB", names, tables, strict=True):
        _print(results, [f"{letter}: {name}"], results.groups[0][:1])
    change = build_table(comparison["difference"], signed=True)
    rates = [group for group in change.groups if group[0].is_rate]
    _print(change._replace(groups=rates), [DIFFERENCE], change.groups[0])
    _say([*_remarks(tables[0]), "", PAIRED])


def _print(results: ResultsTable, above: Sequence[str], headline: list[Column]) -> None:
    screen, console = Console(), _console()
    width = screen.width if screen.is_terminal else _UNLIMITED
    blocks = [results.groups[0]]
    for group in results.groups[1:]:
        if console.measure(_draw(results, blocks[-1] + group, headline)).maximum <= width:
            blocks[-1] = blocks[-1] + group
        else:
            blocks.append(group)
    _say([printable(line) for line in above])
    for columns in blocks:
        console.print(_draw(results, columns, headline))
        console.print()


def _console() -> Console:
    return Console(width=_UNLIMITED, height=Console().height)


def _say(lines: Sequence[str]) -> None:
    console = _console()
    for line in lines:
        console.print(_text(line))


def _draw(results: ResultsTable, columns: list[Column], headline: list[Column]) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_column("Subset", no_wrap=True)
    for column in columns:
        table.add_column(f"{column.group}\n{column.title}", justify="right", no_wrap=True)
        if column in headline:
            table.add_column("95% CI", justify="right", no_wrap=True)
    for section in results.sections:
        # Most subsets have nothing padded or broken: a table of only those counts skips them.
        rows = [row for row in section if any(row.cells[c] not in ("", "0") for c in columns)]
        if rows and section[0].kind == "heading":
            rows.insert(0, section[0])
        for row in rows:
            indent = "  " if section[0].kind == "heading" and row.kind != "heading" else ""
            name = _text(f"{indent}{row.name} {row.marks}".rstrip())
            cells = []
            for column in columns:
                cells.append(row.cells[column])
                if column in headline:
                    cells.append(row.intervals[column])
            table.add_row(name, *map(Text, cells), style=_STYLES[row.kind])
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
            lines.append(f"  and {rest:,} more, listed in metrics.json and the report")
    return lines


def _text(line: str) -> Text:
    """Text that is not read as markup, and that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return Text(line.encode(encoding, "backslashreplace").decode(encoding))
