"""Read a CSV manifest of labelled images."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mmsid.io.labels import FAKE, REAL, SPLIT_NAMES, label_named
from mmsid.io.tables import PATH_HEADINGS, bad_value, read_table

_COLUMNS = {
    "path": PATH_HEADINGS,
    "label": ("label",),
    "subset": ("subset", "generator", "source"),
    "split": ("split",),
}


class ManifestRow(NamedTuple):
    """One image. ``split`` is None where the manifest has no such column."""

    line: int
    path: str
    label: int
    subset: str
    split: str | None


def read_manifest(path: Path) -> Iterator[ManifestRow]:
    """Yield a manifest's rows, and name the line of the first bad one."""
    for line, cells in read_table(path, _COLUMNS, required=("path", "label")):
        try:
            if not cells["path"]:
                raise ValueError("the path is empty")
            file = cells["path"].replace("\\", "/")
            split = _split(cells["split"]) if "split" in cells else None
            yield ManifestRow(
                line, file, parse_label(cells["label"]), cells.get("subset", ""), split
            )
        except ValueError as error:
            raise bad_value(path, line, error) from None


def parse_label(text: str) -> int:
    """The label in a cell, by name or by number."""
    label: float | None = label_named(text)
    if label is None:
        with contextlib.suppress(ValueError):
            label = float(text.replace(",", "."))
    if label is None or label not in (REAL, FAKE):
        raise ValueError(f"the label '{text}' is not real, fake, 0 (real) or 1 (fake)")
    return int(label)


def _split(text: str) -> str:
    if text.lower() not in SPLIT_NAMES:
        raise ValueError(f"the split '{text}' is not train, val or test")
    return SPLIT_NAMES[text.lower()]
