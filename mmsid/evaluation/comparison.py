"""Two runs on the same files, and the paired difference between them."""

from collections import defaultdict
from collections.abc import Sequence
from operator import eq
from typing import Any

import numpy as np

from mmsid.errors import InputError, require, some
from mmsid.evaluation.run import Estimates, Rates, Run
from mmsid.evaluation.summary import FORMAT, describe, lay_out
from mmsid.io.labels import CLASSES
from mmsid.io.predictions import Prediction


def compare(
    first: Sequence[Prediction],
    second: Sequence[Prediction],
    names: Sequence[str] = ("A", "B"),
    by_score: Sequence[bool] = (False, False),
) -> dict[str, Any]:
    """Summarize both ``runs``, and their ``difference``: the second minus the first.

    A file that either run could not score is left out of both.

    Args:
        first: One run's rows.
        second: The other's, in any order if they have paths.
        names: What messages call the two.
        by_score: For each, whether a video's frames are averaged as scores.

    Raises:
        InputError: If the runs differ in their files, or in the labels or subsets of those.
    """
    rows, logits = [], []
    for one, other in zip(first, _aligned(first, second, names), strict=True):
        one, other = one.checked(), other.checked()
        if other.error and not one.error:
            one = one._replace(error=f"{other.error} (in {names[1]})")
        rows.append(one._replace(subset=other.subset) if other.subset != one.subset == "" else one)
        logits.append(None if one.error else other.logit)
    a = Run.of(rows, by_score[0])
    b = a.rescored(np.array(logits, dtype=float), by_score[1])
    old, new = a.rates(), b.rates()
    change = Rates(
        {name: _minus(new.subsets[name], old.subsets[name]) for name in old.subsets},
        _minus(new.pooled, old.pooled),
    )
    return {
        "format": FORMAT,
        "runs": [lay_out(a, old) | describe(a), lay_out(b, new) | describe(b)],
        "difference": lay_out(a, change),
    }


def _minus(new: Estimates, old: Estimates) -> Estimates:
    return {name: new[name].minus(old[name]) for name in old}


def _aligned(
    first: Sequence[Prediction], second: Sequence[Prediction], names: Sequence[str]
) -> Sequence[Prediction]:
    """The second run's rows in the order of the first's. Rows of one name pair up in order."""
    differ = f"{names[0]} and {names[1]} are not runs on the same files"
    if not all(any(row.path for row in rows) for rows in (first, second)):
        require(
            [(row.label, row.video) for row in first] == [(row.label, row.video) for row in second],
            f"{differ}: without a path column in both, they must have the same labels and videos "
            f"in the same order. They have {len(first):,} and {len(second):,} rows.",
        )
        return second
    by_subset = all(any(row.subset for row in rows) for rows in (first, second))
    # A row of `detect` stands for its whole video, whichever face decided it.
    by_face = any(len({row.path for row in rows}) < len(rows) for rows in (first, second))

    def key(row: Prediction) -> tuple[Any, ...]:
        return row.path, row.label, row.video, by_face and row.face, by_subset and row.subset

    if len(first) == len(second) and all(map(eq, map(key, first), map(key, second))):
        return second
    waiting = defaultdict(list)
    for row in reversed(second):
        waiting[key(row)].append(row)
    matched, unmatched = [], []
    for row in first:
        if partners := waiting.get(key(row)):
            matched.append(partners.pop())
        else:
            unmatched.append(row)
    alone = unmatched, [row for rows in reversed(waiting.values()) for row in rows]
    if any(alone):
        lists = [
            f"Only in {name}: {some([_described(row) for row in rows], 3)}."
            for name, rows in zip(names, alone, strict=True)
            if rows
        ]
        raise InputError(f"{differ}. {' '.join(lists)}")
    return matched


def _described(row: Prediction) -> str:
    facts = CLASSES[row.label], row.subset, row.video and f"video {row.video}"
    return f"{row.path} ({', '.join(filter(None, facts))})"
