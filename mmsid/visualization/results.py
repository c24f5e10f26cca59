"""What the results tables say, whatever draws them. All their text is ready to print."""

import math
from itertools import chain, groupby
from typing import Literal, NamedTuple

from mmsid.evaluation.run import VIDEO
from mmsid.io.labels import CLASSES
from mmsid.visualization.columns import (
    PADDED,
    PAPER,
    Column,
    Entry,
    Groups,
    detail_columns,
    has_videos,
    is_unequal,
    main_columns,
)
from mmsid.visualization.text import printable

FEW = 20
DASH = "-"
DIFFERENCE = "B minus A, in points"
PAIRED = "The intervals of B minus A are paired. One that holds 0 does not tell the runs apart."

_MARKS = {
    "*": f"Under {FEW} {{}}s of a class: too few to rely on.",
    "+": "Scored against the shared reals.",
    "!": "Incomplete: a subset is absent or wholly broken. Do not compare with a paper.",
    "~": "Each mean leaves out the subsets that show a dash in its column.",
}
_ABOUT_DETAILS = (
    "TPR and recall: the share of fakes found at the best threshold that keeps the stated rate.",
    "EER: the error rate at which misses and false positives are equal. ECE: the mean gap between "
    "a score and the share of fakes among scores like it.",
)
Kind = Literal["heading", "subset", "mean", "total"]
Outline = list[list[tuple[Kind, str, Entry]]]


class Row(NamedTuple):
    """A row, with a cell and an interval for each column. What does not apply to it is empty."""

    kind: Kind
    name: str
    marks: str
    cells: dict[Column, str]
    intervals: dict[Column, str]


class ResultsTable(NamedTuple):
    """A table, in groups of columns and sections of rows, and what is said beside it."""

    groups: Groups
    sections: list[list[Row]]
    footnotes: list[tuple[str, str]]
    absent: list[str]
    broken: list[tuple[str, str]]


def build_table(summary: Entry, signed: bool = False) -> ResultsTable:
    """Lay out the result of :func:`mmsid.evaluation.summary.summarize`, or a signed difference."""
    outline = _outline(summary)
    entries = _entries(outline)
    groups = main_columns(entries)
    sections = lay_out(outline, groups, signed)
    kind = "video" if has_videos(entries) else "image"
    footnotes = _legend(sections, kind, f"Undefined: a class has no scored {kind}.")
    footnotes += [("", text) for text in _remarks(summary, entries, groups)]
    absent = [printable(name) for name in summary["absent"]]
    broken = [
        (printable(file["path"] or file.get("video", "")), printable(file["error"]))
        for file in summary["broken"]
    ]
    return ResultsTable(groups, sections, footnotes, absent, broken)


def build_details(summary: Entry, signed: bool = False) -> dict[str, ResultsTable]:
    """The tables of the other rates, by their headings."""
    outline = _outline(summary)
    entries = _entries(outline)
    kind = "video" if has_videos(entries) else "image"
    undefined = "Undefined: a class is missing, or the reals are too few to measure that rate."
    tables: dict[str, ResultsTable] = {}
    for heading, groups in detail_columns(entries).items():
        sections = lay_out(outline, groups, signed)
        footnotes = _legend(sections, kind, undefined)
        footnotes += [("", text) for text in _ABOUT_DETAILS if not tables]
        tables[heading] = ResultsTable(groups, sections, footnotes, [], [])
    return tables


def _outline(summary: Entry) -> Outline:
    """The rows' kinds, names and figures: a section a benchmark, then the totals."""
    subsets, mean = summary["subsets"], summary["mean"]
    sections: Outline = []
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


def _entries(outline: Outline) -> list[Entry]:
    return [entry for section in outline for _, _, entry in section]


def lay_out(outline: Outline, groups: Groups, signed: bool = False) -> list[list[Row]]:
    """Format each row's figures, a cell for each column."""
    columns = list(chain.from_iterable(groups))
    spec = "+z.1f" if signed else "z.1f"

    def row(kind: Kind, name: str, entry: Entry) -> Row:
        cells = {column: _cell(entry, column, spec) for column in columns}
        intervals = {column: _interval(entry, column, spec) for column in columns}
        return Row(kind, printable(name), _marks(entry, columns), cells, intervals)

    return [[row(*line) for line in section] for section in outline]


def _cell(entry: Entry, column: Column, spec: str) -> str:
    figures = entry.get("reported", {}) if column.reported else entry
    if column.key not in figures:
        return ""
    value = figures[column.key]
    return DASH if value is None else format(value, spec if column.is_rate else ",")


def _interval(entry: Entry, column: Column, spec: str) -> str:
    """Rounded outwards, so that it never reads as narrower than it is."""
    if column.reported or not (bounds := entry.get(f"{column.key}_ci")):
        return ""
    low, high = (round(10 * bound, 6) for bound in bounds)
    return f"[{math.floor(low) / 10:{spec}}, {math.ceil(high) / 10:{spec}}]"


def _marks(entry: Entry, columns: list[Column]) -> str:
    averaged = [entry.get("averaged", {}).get(column.key, 0) for column in columns]
    applies = {
        "*": any(0 < (entry.get(VIDEO + name) or entry.get(name, 0)) < FEW for name in CLASSES),
        "+": entry.get("shared_reals"),
        "!": not entry.get("complete", True),
        "~": any(0 < count < entry["subsets"] for count in averaged),
    }
    return "".join(mark for mark in _MARKS if applies[mark])


def _legend(sections: list[list[Row]], kind: str, undefined: str) -> list[tuple[str, str]]:
    """The (mark, meaning) of each mark in use."""
    rows = list(chain.from_iterable(sections))
    used = [mark for mark in _MARKS if any(mark in row.marks for row in rows)]
    legend = [(mark, _MARKS[mark].format(kind)) for mark in used]
    if any(DASH in row.cells.values() for row in rows):
        legend.append((DASH, undefined))
    return legend


def _remarks(summary: Entry, entries: list[Entry], groups: Groups) -> list[str]:
    videos, headings = has_videos(entries), {group[0].group for group in groups}
    kind = "A video or frame" if videos else "An image"
    remarks = [f"Rates are in percent. {kind} is called fake when its score is over 0.5."]
    sizes = summary.get("frames_per_video")
    if sizes and sizes["max"] == 1:
        remarks.append("Each face has one row, so Frame counts those rows and not single frames.")
    elif videos:
        remarks.append("Columns under Frame count each frame alone; papers mostly give video AUC.")
    if sizes and sizes["max"] > 1:
        frames = f"{sizes['min']:,}"
        if sizes["min"] != sizes["max"]:
            frames += f" to {sizes['max']:,} (median {sizes['median']:g})"
        remarks.append(
            f"A video has the mean {summary['video_average']} of its most suspicious face. "
            f"Frames a video: {frames}."
        )
    if not videos and is_unequal(entries):
        remarks.append(
            "Classes are unequal, so Bal.ACC and AUC lead: a constant model shows 50 on both."
        )
    if PAPER in headings:
        remarks.append("Figures under Paper are as reported by its authors, not measured here.")
    if PADDED in headings:
        remarks.append(
            "Padded: smaller than the crop. Padding on one class can give the label away."
        )
    return remarks
