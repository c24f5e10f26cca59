"""Deal training images into folds, so that no source is in two of them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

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
    heading = "_".join((column or "source").lower().split())
    columns = {"path": PATH_HEADINGS, heading: [heading]}
    table = read_table(data, columns, required=["path", heading] if column else ["path"])
    cells = {
        os.path.abspath(data.parent / row["path"].replace("\\", "/")): row.get(heading, "")
        for _, row in table
    }
    found = (cells[os.path.abspath(row.path)].casefold() for row in rows)
    return [source or folder for source, folder in zip(found, folders, strict=True)]


def deal(labels: Sequence[int], sources: Sequence[str], count: int) -> tuple[list[int], list[str]]:
    """Each image's fold, and the classes with too few sources, which are dealt by the image.

    The largest source that is left goes to the fold with the fewest images of its classes.
    """
    groups: list[str | int] = list(sources)
    mixed = []
    for label in (REAL, FAKE):
        own = [index for index, each in enumerate(labels) if each == label]
        require(
            len(own) >= count,
            f"{count} folds need {count} {CLASSES[label]} training images, not {len(own)}.",
        )
        if len({sources[index] for index in own}) < count:
            mixed.append(CLASSES[label])
            for index in own:
                groups[index] = index
    sizes: dict[str | int, np.ndarray] = defaultdict(lambda: np.zeros(2, int))
    for group, label in zip(groups, labels, strict=True):
        sizes[group][label] += 1
    held, fold_of = np.zeros((count, 2), int), {}
    # Sources of both classes go first, so that the others can fill whatever a fold lacks.
    for group in sorted(sizes, key=lambda group: (not sizes[group].all(), -sizes[group].sum())):
        fold_of[group] = int((held @ sizes[group]).argmin())
        held[fold_of[group]] += sizes[group]
    return [fold_of[group] for group in groups], mixed
