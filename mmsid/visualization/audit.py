"""What is shown of ``audit.json``, in a terminal and in the report. Its text is ready to print."""

from collections.abc import Iterable
from typing import NamedTuple

from mmsid.evaluation.audit.findings import describe_auc
from mmsid.visualization.columns import Entry
from mmsid.visualization.text import printable

_FILES_SHOWN = 5


class Audit(NamedTuple):
    """A table for each split, its header first; the findings; and lists by their headings."""

    data: str
    passed: bool
    tables: list[list[list[str]]]
    findings: list[str]
    files: dict[str, list[str]]
    advice: list[str]


def build_audit(audit: Entry) -> Audit:
    files = {
        "Shared between splits": [f"{f['path']} repeats {f['other_path']}" for f in audit["leaks"]],
        "Broken files": [f"{file['path']}: {file['error']}" for file in audit["broken"]],
    }
    return Audit(
        printable(audit["data"]),
        bool(audit["passed"]),
        [_table(name, split) for name, split in audit["splits"].items()],
        _printable(audit["findings"]),
        {heading: _printable(_first(lines)) for heading, lines in files.items() if lines},
        _printable(audit["advice"]),
    )


def _table(name: str, split: Entry) -> list[list[str]]:
    rows = [(name, f"{split['real']:,} real", f"{split['fake']:,} fake", "AUC (95% interval)")]
    rows += [
        (row["title"], row["real"] or "-", row["fake"] or "-", describe_auc(row))
        for row in split["properties"].values()
    ]
    return [_printable(row) for row in rows]


def _first(lines: list[str]) -> list[str]:
    rest = len(lines) - _FILES_SHOWN
    more = f"and {rest:,} more, which `mmsid audit --out` lists"
    return lines if rest <= 0 else [*lines[:_FILES_SHOWN], more]


def _printable(lines: Iterable[object]) -> list[str]:
    return [printable(line) for line in lines]
