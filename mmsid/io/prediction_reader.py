"""Read predictions: ours exactly, and anyone's as a spreadsheet saves them."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from mmsid.errors import InputError, require, some
from mmsid.io.manifest import parse_label
from mmsid.io.predictions import Prediction, as_it_was, logit_of
from mmsid.io.tables import PATH_HEADINGS, bad_value, read_table

UNLABELLED = -1

_COLUMNS = {
    "path": PATH_HEADINGS,
    "score": ("score", "probability", "prob"),
    "label": ("label", "gt_label"),
    "subset": ("subset", "generator"),
    "video": ("video", "video_id"),
    **{name: (name,) for name in ("logit", "verdict", "error", "model", "padded", "face")},
}
_ROUNDING = 0.01
_OTHER_VERDICTS = (
    "Rows whose verdict is unsure, or comes from another threshold: {:,}. "
    "The rates here take their verdicts from the scores, at 0.5."
)
_OTHER_SCORES = "Rows whose score is not the sigmoid of their logit: {:,}. The logit is used."
_RETRIES = "Rows that give an earlier row's file another result or label, and count again: {:,}."
_NO_ERROR = frozenset({"false", "0", "na", "n/a", "nan", "null", "none"})
_REPEATS = "Rows that repeat an earlier row, and count once: {:,}."


class PredictionFile(NamedTuple):
    """What a file holds.

    Attributes:
        rows: Its predictions. A score without a logit has been turned into one.
        by_score: Whether it gives no logits.
        model: The model that it names, if any.
        notes: What a reader of its metrics should know, in whole sentences.
    """

    rows: list[Prediction]
    by_score: bool
    model: str
    notes: list[str]


def read_predictions(path: str | Path, labelled: bool = True) -> PredictionFile:
    """Read a CSV or JSON Lines file, and name the line of the first bad value.

    Args:
        path: JSON Lines if it ends in ``.jsonl``, else a table.
        labelled: Whether to read labels. Otherwise every row needs a path, and is ``UNLABELLED``.
    """
    path = Path(path)
    is_table = path.suffix.lower() not in (".jsonl", ".ndjson")
    required = ("score or logit", "label or path" if labelled else "path")
    lines = read_table(path, _COLUMNS, required, "surrogateescape") if is_table else _objects(path)
    rows, models, by_score = [], set(), True
    oddities = Counter[str]()
    for line, cells in lines:
        try:
            row = _row(cells, labelled, oddities)
        except ValueError as error:
            raise bad_value(path, line, error) from None
        rows.append(row)
        models.add(cells.get("model", ""))
        by_score = by_score and not cells.get("logit")
    require(rows, f"{path} has no rows of predictions.")
    named = sorted(as_it_was(model) for model in models if model)
    require(
        len(named) < 2,
        f"{path} mixes the predictions of several models ({some(named, 3)}). "
        "Put each model's rows in a file of its own.",
    )
    if len({row.path for row in rows}) < len(rows):
        distinct = {row if row.path else index: row for index, row in enumerate(rows)}
        oddities[_REPEATS], rows = len(rows) - len(distinct), list(distinct.values())
        places = [(row.path, row.subset, row.video, row.face) for row in rows if row.path]
        oddities[_RETRIES] = len(places) - len(set(places))
    if is_table:
        rows = [_without_prefixes(row) for row in rows]
    notes = [note.format(count) for note, count in oddities.items() if count]
    notes += _lookalikes({row.subset for row in rows})
    return PredictionFile(rows, by_score, "".join(named), notes)


def _objects(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its values as text, which keeps every digit."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for line, text in enumerate(file, 1):
                if not text.strip():
                    continue
                try:
                    values = json.loads(text, parse_float=str).items()
                except (ValueError, AttributeError):
                    raise InputError(f"{path}, line {line}: not one whole JSON object.") from None
                cells = {k.lower(): "" if value is None else str(value) for k, value in values}
                # Spaces may be part of a file's name.
                yield (
                    line,
                    {k: v if k in ("path", "video") else v.strip() for k, v in cells.items()},
                )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _row(cells: dict[str, str], labelled: bool, oddities: Counter[str]) -> Prediction:
    cell = cells.get
    path, error, video = cell("path", ""), cell("error", ""), cell("video", "")
    if error and error.lower() in _NO_ERROR and (cell("logit") or cell("score")):
        error = ""
    if labelled:
        label = _known_label(cell("label", ""))
    elif path or video:
        label = UNLABELLED
    else:
        raise ValueError("the path is empty, so its label cannot be looked up")
    logit = None if error else _logit(cell("logit", ""), cell("score", ""), oddities)
    face = _face(cell("face", "")) if video else 0
    padded = _padded(cell("padded", ""))
    row = Prediction(path, label, cell("subset", ""), logit, error, padded, video, face)
    if (verdict := cell("verdict")) and not error and verdict.lower() != row.verdict:
        oddities[_OTHER_VERDICTS] += 1
    return row


@lru_cache
def _known_label(text: str) -> int:
    if not text:
        raise ValueError("there is no label. Give every row one, or name the data with --labels")
    return parse_label(text)


def _logit(logit: str, score: str, oddities: Counter[str]) -> float:
    if not score:
        if not logit:
            raise ValueError("there is no score, and no reason for that in an error column")
        return _number("logit", logit)
    chance = _number("score", score)
    if not 0 <= chance <= 1:
        raise ValueError(
            f"the score '{score}' is not from 0 to 1. "
            "Write a percentage with its % sign, and name a column of raw outputs logit"
        )
    if not logit:
        return logit_of(chance)
    odds = _number("logit", logit)
    if abs((1 + math.tanh(odds / 2)) / 2 - chance) > _ROUNDING:
        oddities[_OTHER_SCORES] += 1
    return odds


def _number(name: str, text: str) -> float:
    """A score has no thousands, so a comma is a decimal one."""
    try:
        number = float(text)
    except ValueError:
        plain = text.replace(",", ".").replace("\N{MINUS SIGN}", "-")
        try:
            number = float(plain[:-1].rstrip() + "e-2" if plain.endswith("%") else plain)
        except ValueError:
            number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the {name} '{text}' is not a finite number")
    return number


@lru_cache
def _face(text: str) -> int:
    if not (number := _number("face", text or "0")).is_integer():
        raise ValueError(f"the face '{text}' is not a whole number")
    return int(number)


@lru_cache
def _padded(text: str) -> bool:
    if not (flag := re.fullmatch(r"(true|1(?:[.,]0+)?)|false|0(?:[.,]0+)?|", text.lower())):
        raise ValueError(f"padded is '{text}', not 0 or 1")
    return bool(flag[1])


def _lookalikes(names: set[str]) -> list[str]:
    """A note for each set of subsets that may be one, typed in several ways."""
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings[" ".join(normalize("NFKC", name).casefold().split()).rstrip(".")].append(name)
    return [
        f"These count as different subsets, though their names are alike: {some(alike)}."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def _without_prefixes(row: Prediction) -> Prediction:
    if "./" not in (row.path[:2], row.video[:2]) and "'" not in (row.subset[:1], row.error[:1]):
        return row
    return row._replace(
        path=as_it_was(row.path, prefix="./"),
        video=as_it_was(row.video, prefix="./"),
        subset=as_it_was(row.subset),
        error=as_it_was(row.error),
    )
