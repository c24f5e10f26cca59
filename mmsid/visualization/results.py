"""What the results table says, whatever draws it. All its text is ready to print."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, Literal, NamedTuple

from mmsid.io.labels import CLASSES
from mmsid.visualization.text import printable

FEW = 20
# Classes this close count as equal: a constant model's ACC and AP are within 0.3 of 50.
EQUAL_RATIO = 0.99
DASH = "-"

_TITLES = {
    "acc": "ACC",
    "ap": "AP",
    "balanced_acc": "Bal.ACC",
    "auc": "AUC",
    "real_acc": "real ACC",
    "fake_acc": "fake ACC",
}
_MARKS = {
    "*": f"Under {FEW} images of a class: too few to rely on.",
    "+": "Scored against the shared reals.",
    "!": "Incomplete: a subset is absent or wholly broken. Do not compare with a paper.",
    "~": "Each mean leaves out the subsets that show a dash in its column.",
}
Entry = Mapping[str, Any]
Kind = Literal["heading", "subset", "mean", "total"]


class Column(NamedTuple):
    """A column. Neighbours with the same ``group`` belong under one heading."""

    group: str
    title: str
    key: str
    lead: bool = False
    reported: bool = False


class Row(NamedTuple):
    """A row, with a cell for each column. A cell that does not apply to the row is empty."""

    kind: Kind
    name: str
    marks: str
    cells: dict[Column, str]


class ResultsTable(NamedTuple):
    """The table, in groups of columns and sections of rows, and what is said beside it."""

    groups: list[list[Column]]
    sections: list[list[Row]]
    footnotes: list[tuple[str, str]]
    absent: list[str]
    broken: list[tuple[str, str]]


def build_table(summary: Entry) -> ResultsTable:
    """Lay out the result of :func:`mmsid.evaluation.summary.summarize`."""
    outline = _outline(summary)
    entries = [entry for section in outline for _, _, entry in section]
    unequal = any(map(_is_unequal, entries))
    groups = _column_groups(entries, unequal)
    sections = [
        [
            Row(kind, printable(name), _marks(entry), _cells(entry, groups))
            for kind, name, entry in section
        ]
        for section in outline
    ]
    return ResultsTable(
        groups,
        sections,
        _footnotes([row for section in sections for row in section], groups, unequal),
        [printable(name) for name in summary["absent"]],
        [(printable(file["path"]), printable(file["error"])) for file in summary["broken"]],
    )


def _outline(summary: Entry) -> list[list[tuple[Kind, str, Entry]]]:
    """The rows' kinds, names and figures: a section a benchmark, then the totals."""
    subsets, mean = summary["subsets"], summary["mean"]
    sections: list[list[tuple[Kind, str, Entry]]] = []
    for benchmark, names in groupby(subsets, key=lambda name: subsets[name]["benchmark"]):
        prefix = f"{benchmark}/" if benchmark else ""
        sections.append([("subset", name.removeprefix(prefix), subsets[name]) for name in names])
        if benchmark:
            sections[-1].insert(0, ("heading", benchmark, {}))
            sections[-1].append(("mean", "mean", summary["benchmarks"][benchmark]))
    # The totals of a lone subset would only repeat it.
    if len(subsets) > 1 or "reported" in mean:
        name = f"mean of {len(subsets)} subset{'s' * (len(subsets) > 1)}"
        sections.append([("total", name, mean), ("total", "all files", summary["all"])])
    return sections


def _is_unequal(entry: Entry) -> bool:
    fewer, more = sorted(entry.get(name, 0) for name in CLASSES)
    return 0 < fewer < EQUAL_RATIO * more


def _column_groups(entries: list[Entry], unequal: bool) -> list[list[Column]]:
    def rates(*keys: str, lead: bool) -> list[Column]:
        return [Column("", _TITLES[key], key, lead) for key in keys]

    def by_class(group: str, key: str) -> list[Column]:
        return [Column(group, name, key.format(name)) for name in CLASSES]

    reported = {key for entry in entries for key in entry.get("reported", ())}
    paper = [
        Column("Paper", _TITLES[key], key, reported=True) for key in _TITLES if key in reported
    ]
    plain = [rates("acc", "ap", lead=not unequal), paper]
    balanced = [rates("balanced_acc", "auc", lead=unequal)]
    groups = balanced + plain if unequal else plain + balanced
    groups += [by_class("ACC on", "{}_acc"), by_class("Scored", "{}")]
    for counts in (by_class("Padded", "padded_{}"), by_class("Broken", "broken_{}")):
        if any(entry.get(column.key) for entry in entries for column in counts):
            groups.append(counts)
    return [group for group in groups if group]


def _cells(entry: Entry, groups: list[list[Column]]) -> dict[Column, str]:
    def cell(column: Column) -> str:
        figures = entry.get("reported", {}) if column.reported else entry
        if column.key not in figures:
            return ""
        value = figures[column.key]
        return DASH if value is None else format(value, ".1f" if column.key in _TITLES else ",")

    return {column: cell(column) for group in groups for column in group}


def _marks(entry: Entry) -> str:
    applies = {
        "*": any(0 < entry.get(name, 0) < FEW for name in CLASSES),
        "+": entry.get("shared_reals"),
        "!": not entry.get("complete", True),
        "~": any(0 < count < entry["subsets"] for count in entry.get("averaged", {}).values()),
    }
    return "".join(mark for mark in _MARKS if applies[mark])


def _footnotes(rows: list[Row], groups: list[list[Column]], unequal: bool) -> list[tuple[str, str]]:
    """The (mark, meaning) of each mark in use, then the notes that go with no mark."""
    notes = [(mark, text) for mark, text in _MARKS.items() if any(mark in r.marks for r in rows)]
    if any(DASH in row.cells.values() for row in rows):
        notes.append((DASH, "Undefined: a class has no scored image."))
    headings = {group[0].group for group in groups}
    padded = "Padded" in headings
    general = {
        "Rates are in percent. An image is called fake when its score is over 0.5.": True,
        "Classes are unequal, so Bal.ACC and AUC lead: a constant model shows 50 on both.": unequal,
        "Figures under Paper are as reported by its authors, not measured here.": "Paper"
        in headings,
        "Padded: smaller than the crop. Padding on one class can give the label away.": padded,
    }
    return notes + [("", text) for text, applies in general.items() if applies]
