"""The predictions format: a row for each input, at full precision."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mmsid.io.atomic import write_atomically
from mmsid.io.labels import CLASSES

COLUMNS = (
    *("path", "score", "logit", "verdict", "error", "model"),
    *("label", "subset", "padded", "video", "face"),
)
_FORMULA_STARTS = ("=", "+", "-", "@")


def is_fake(logit: Any) -> Any:
    """Whether a logit, or each in an array, means a score over 0.5. A tie is called real."""
    return logit > 0


def logit_of(score: float) -> float:
    """The log-odds of a score. Those of 0 and 1 are finite, and lie beyond any other score's."""
    if 0 < score < 1:
        return math.log(score / (1 - score))
    return 38.0 if score > 0 else -746.0


def sigmoid(logit: float) -> float:
    """A logit's score, in double precision so that it saturates late."""
    odds = math.exp(-abs(logit))
    return (1 if logit > 0 else odds) / (1 + odds)


class Prediction(NamedTuple):
    """One image's result: the log-odds that it is fake, or the reason why there are none.

    A frame of a video also has the video's id, and the number of the person in it.
    """

    path: str
    label: int
    subset: str
    logit: float | None = None
    error: str = ""
    padded: bool = False
    video: str = ""
    face: int = 0

    @property
    def score(self) -> float | None:
        return None if self.logit is None else sigmoid(self.logit)

    @property
    def verdict(self) -> str | None:
        return None if self.logit is None else CLASSES[int(is_fake(self.logit))]

    def checked(self) -> "Prediction":
        """This row with either a finite logit or an error, never both and never neither."""
        if self.error:
            return self._replace(logit=None)
        if self.logit is None or not math.isfinite(self.logit):
            return self._replace(logit=None, error=f"the model's logit is {self.logit}")
        return self


def write_predictions(path: str | Path, predictions: Iterable[Prediction], model: str) -> None:
    """Write a CSV file whose text a spreadsheet does not take for formulas.

    A file name that is not UTF-8 keeps its bytes, so that it still names its file.
    """
    lines = [csv_line(COLUMNS)]
    model = inert(model)
    for row in map(Prediction.checked, predictions):
        logit = None if row.logit is None else float(row.logit)
        result = (row.score, logit, row.verdict, inert(row.error), model)
        known = (int(row.label), inert(row.subset), int(row.padded))
        frame = (inert(row.video, prefix="./"), int(row.face) if row.video else None)
        lines.append(csv_line((inert(row.path, prefix="./"), *result, *known, *frame)))
    write_atomically(path, b"".join(lines))


def csv_line(cells: Sequence[Any]) -> bytes:
    """One row. Some spreadsheets split at a semicolon or a tab, so these are quoted too."""
    csv.writer(text := io.StringIO()).writerow(cells)
    if ";" in text.getvalue() or "\t" in text.getvalue():
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return text.getvalue().encode(errors="surrogateescape")


def inert(text: str, prefix: str = "'") -> str:
    return prefix + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def as_it_was(cell: str, prefix: str = "'") -> str:
    """A cell's text without the prefix that kept a spreadsheet from running it."""
    if cell.startswith(prefix) and inert(text := cell.removeprefix(prefix), prefix) == cell:
        return text
    return cell
