"""The predictions format: a row for each input, at full precision."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsid.io.atomic import write_atomically
from mmsid.io.labels import CLASSES

THRESHOLD = 0.5
COLUMNS = ("path", "score", "logit", "verdict", "error", "model", "label", "subset", "padded")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Prediction(NamedTuple):
    """One image's result: the log-odds that it is fake, or the reason why there are none."""

    path: str
    label: int
    subset: str
    logit: float | None = None
    error: str = ""
    padded: bool = False

    @property
    def score(self) -> float | None:
        """The sigmoid of the logit, in double precision so that it saturates late."""
        return None if self.logit is None else float(np.exp(-np.logaddexp(0, -self.logit)))

    @property
    def verdict(self) -> str | None:
        score = self.score
        return None if score is None else CLASSES[score > THRESHOLD]


def write_predictions(path: str | Path, predictions: Iterable[Prediction], model: str) -> None:
    """Write a CSV file whose text a spreadsheet does not take for formulas."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in predictions:
        result = (row.score, row.logit, row.verdict, _inert(row.error), _inert(model))
        known = (row.label, _inert(row.subset), int(row.padded))
        writer.writerow((_inert(row.path, prefix="./"), *result, *known))
    write_atomically(path, text.getvalue().encode(errors="surrogateescape"))


def _inert(text: str, prefix: str = "'") -> str:
    return prefix + text if text.startswith(_FORMULA_STARTS) else text
