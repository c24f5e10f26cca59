"""Plan the runs of a retraining: what each one trains on, and what it is scored on."""

import csv
import io
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from mmsid.datasets.cases import distinct, image_cases
from mmsid.datasets.folds import deal, sources_of
from mmsid.errors import require, some
from mmsid.io.labels import CLASSES
from mmsid.io.predictions import Prediction

_UNLISTABLE = re.compile(r"[\\\ud800-\udfff]")


class Part(NamedTuple):
    """One training run, and the images that it has not seen."""

    name: str
    seen: list[Prediction]
    unseen: list[Prediction]

    def manifest(self) -> str:
        """The CSV text that lists ``seen``."""
        rows = [("path", "label"), *((row.path, row.label) for row in self.seen)]
        csv.writer(text := io.StringIO()).writerows(rows)
        return text.getvalue()


def plan_parts(
    data: Path, folds: int, column: str | None, least: Mapping[int, int], say: Callable[[str], None]
) -> list[Part]:
    """The folds, then the model that sees all of the train split.

    Args:
        column: The manifest's column whose values no two folds share.
        least: How many images of each label must be held out in all.
    """
    if data.is_file():  # A manifest's `..` starts from where its folder really is.
        data = data.parent.resolve() / data.name
    training, validation = (_rows(data, split, say) for split in ("train", "val"))
    both = {os.path.realpath(row.path) for row in training} & {
        os.path.realpath(row.path) for row in validation
    }
    require(
        not both, f"{data} needs train and val splits that share no file: {some(sorted(both), 3)}."
    )
    unseen = [row.label for row in validation + training * bool(folds)]
    for label, name in enumerate(CLASSES):
        require(
            any(row.label == label for row in training),
            f"The train split of {data} has no {name} images.",
        )
    for label, count in least.items():
        require(
            unseen.count(label) >= count,
            f"The thresholds need {count} held-out {CLASSES[label]} images, "
            f"and {data} gives {unseen.count(label)}.",
        )
    parts = []
    if folds:
        labels = [row.label for row in training]
        places, mixed = deal(labels, sources_of(training, data, column), folds)
        for name in mixed:
            say(
                f"The {name} images have under {folds} sources, so each fold holds some of each. "
                "Expect more errors on new sources than the thresholds aim at."
            )
        for fold in range(folds):
            seen = [row for row, place in zip(training, places, strict=True) if place != fold]
            held = [row for row, place in zip(training, places, strict=True) if place == fold]
            parts.append(Part(f"fold_{fold}", seen, held))
    return [*parts, Part("final", training, validation)]


def _rows(data: Path, split: str, say: Callable[[str], None]) -> list[Prediction]:
    cases, notes, _ = image_cases(str(data), split)
    for note in notes:
        say(note)
    rows = [row._replace(path=os.path.abspath(row.path)) for [row] in distinct(cases)]
    odd = [ascii(row.path) for row in rows if _UNLISTABLE.search(row.path.replace(os.sep, "/"))]
    require(not odd, f"Rename {some(odd, 3)}: a manifest holds only UTF-8, and no backslash.")
    return rows
