"""Which columns the results tables have."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mmsid.evaluation.metrics import FALSE_POSITIVES, PRECISIONS
from mmsid.evaluation.run import LEVELS, VIDEO
from mmsid.io.labels import CLASSES

# Classes this close count as equal: a constant model's ACC and AP are within 0.3 of 50.
EQUAL_RATIO = 0.99
PAPER, PADDED = "Paper", "Padded"

_TITLES = {
    "acc": "ACC",
    "ap": "AP",
    "balanced_acc": "Bal.ACC",
    "auc": "AUC",
    "real_acc": "real ACC",
    "fake_acc": "fake ACC",
    **{key: f"R@P{percent}" for key, percent in PRECISIONS.items()},
    **{key: f"TPR@{percent}%" for key, percent in FALSE_POSITIVES.items()},
    "eer": "EER",
    "ece": "ECE",
}
Entry = Mapping[str, Any]


class Column(NamedTuple):
    """A column. Neighbours with the same ``group`` belong under one heading."""

    group: str
    title: str
    key: str
    lead: bool = False
    reported: bool = False

    @property
    def is_rate(self) -> bool:
        return self.key.removeprefix(VIDEO) in _TITLES


Groups = list[list[Column]]


def has_videos(entries: Sequence[Entry]) -> bool:
    return any(f"{VIDEO}auc" in entry for entry in entries)


def is_unequal(entries: Sequence[Entry]) -> bool:
    """Whether the classes of some row differ in size."""
    sizes = (sorted(entry.get(name, 0) for name in CLASSES) for entry in entries)
    return any(0 < fewer < EQUAL_RATIO * more for fewer, more in sizes)


def main_columns(entries: Sequence[Entry]) -> Groups:
    """The headline first, then the other usual rates, then the counts."""
    if has_videos(entries):
        groups = [
            _rates("Video", "auc", level=VIDEO, lead=True),
            _paper(entries),
            _rates("Video", "balanced_acc", "real_acc", "fake_acc", level=VIDEO),
            _rates("Frame", "auc", "balanced_acc"),
            _by_class("Videos", VIDEO + "{}"),
            _by_class("Frames", "{}"),
        ]
        rare = [_by_class("Unscored", VIDEO + "broken_{}")]
    else:
        unequal = is_unequal(entries)
        plain = [_rates("", "acc", "ap", lead=not unequal), _paper(entries)]
        balanced = [_rates("", "balanced_acc", "auc", lead=unequal)]
        groups = balanced + plain if unequal else plain + balanced
        groups += [_by_class("ACC on", "{}_acc"), _by_class("Scored", "{}")]
        rare = [_by_class("Broken", "broken_{}")]
    for counts in (_by_class(PADDED, "padded_{}"), *rare):
        if any(entry.get(column.key) for entry in entries for column in counts):
            groups.append(counts)
    return [group for group in groups if group]


def detail_columns(entries: Sequence[Entry]) -> dict[str, Groups]:
    """The tables of the rates that the main one leaves out, by their headings."""

    def points(level: str) -> Groups:
        return [
            [Column("TPR at an FPR of", f"{x}%", level + k) for k, x in FALSE_POSITIVES.items()],
            [Column("Recall at a precision of", f"{x}%", level + k) for k, x in PRECISIONS.items()],
            _rates("Errors", "eer", "ece", level=level),
        ]

    if not has_videos(entries):
        return {"Operating points": points("")}
    return {
        "Operating points: videos": [_rates("", "acc", "ap", level=VIDEO), *points(VIDEO)],
        "Operating points: frames": [_rates("", "acc", "ap"), *points("")],
    }


def stress_columns() -> Groups:
    return [_rates("", "balanced_acc", "auc", lead=True), _by_class("ACC on", "{}_acc")]


def _rates(group: str, *keys: str, level: str = "", lead: bool = False) -> list[Column]:
    return [Column(group, _TITLES[key], level + key, lead) for key in keys]


def _by_class(group: str, key: str) -> list[Column]:
    return [Column(group, name, key.format(name)) for name in CLASSES]


def _paper(entries: Sequence[Entry]) -> list[Column]:
    reported = {key for entry in entries for key in entry.get("reported", ())}
    words = {VIDEO: "video ", "": "frame " if has_videos(entries) else ""}
    return [
        Column(PAPER, words[level] + title, level + key, reported=True)
        for level in reversed(LEVELS)
        for key, title in _TITLES.items()
        if level + key in reported
    ]
