"""Deal training images into folds, so that no source is in two of them."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mmsid.errors import require
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.predictions import Prediction
from mmsid.io.tables import PATH_HEADINGS, read_table


def sources_of(rows: Sequence[Prediction], data: Path, column: str | None) -> list[str]:
    """Each image's cell in a column of the manifest, or else its folder.

    A manifest with no ``column`` named gives its sources under the heading ``source``, if it does.
    """
    folders = [os.path.dirname(row.path) for row in rows]
    if data.is_dir():
        require(not column, f"--sources names a column, and {data} is not a manifest.")
        return folders
    columns = {"path": PATH_HEADINGS, (heading := (column or "source").strip().lower()): [heading]}
    table = read_table(data, columns, required=["path", heading] if column else ["path"])
    cells = {
        os.path.abspath(data.parent / row["path"].replace("\\", "/")): row.get(heading, "")
        for _, row in table
    }
    found = (cells[os.path.abspath(row.path)].casefold() for row in rows)
    return [source or folder for source, folder in zip(found, folders, strict=True)]


def deal(labels: Sequence[int], sources: Sequence[str], count: int) -> tuple[list[int], list[str]]:
    """Each image's fold, and the classes with too few sources, which are dealt by the image.

    Within a class, the largest source that is left goes to the smallest fold.
    """
    folds, mixed = [0] * len(labels), []
    for label in (REAL, FAKE):
        groups = {i: source for i, source in enumerate(sources) if labels[i] == label}
        require(
            len(groups) >= count,
            f"{count} folds need {count} {CLASSES[label]} training images, not {len(groups)}.",
        )
        if len(set(groups.values())) < count:
            groups = {index: str(index) for index in groups}
            mixed.append(CLASSES[label])
        sizes, fold_of = [0] * count, {}
        for source, size in Counter(groups.values()).most_common():
            fold_of[source] = sizes.index(min(sizes))
            sizes[fold_of[source]] += size
        for index, source in groups.items():
            folds[index] = fold_of[source]
    return folds, mixed
