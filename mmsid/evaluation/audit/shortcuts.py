"""Compare the classes of one set of files, and say whether their properties tell them apart."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mmsid.evaluation.audit.classifier import AUC, cross_validate
from mmsid.evaluation.audit.properties import Property
from mmsid.io.labels import CLASSES, FAKE, REAL

LIMIT = 60  # A shortcut's interval lies above this AUC.

_ALPHA = 0.05
_MOST_A_CLASS = 10_000  # Enough for an interval of one point either way.


def compare_classes(
    records: np.ndarray, properties: Mapping[str, Property], among: int | None = 1
) -> dict[str, Any]:
    """Return the entry of ``audit.json`` for a split or subset.

    Args:
        records: Those of its files that were read.
        properties: What the classifier may see.
        among: How many such sets are judged together. The verdict takes an interval that is
            wider by Bonferroni's rule, so that more sets bring no more false alarms. With None
            the classes are only described.
    """
    labels = records["label"]
    sample = records[draw(labels, _MOST_A_CLASS if among else 0)]
    auc = _auc(sample, properties.values())
    is_shortcut = auc.interval(_ALPHA / among)[0] > LIMIT if auc and among else None
    rows = {}
    for key, each in properties.items():
        applies = each.applies(records)
        classes = {name: records[applies & (labels == label)] for label, name in enumerate(CLASSES)}
        rows[key] = {
            "title": each.title,
            **{name: each.describe(some) if len(some) else None for name, some in classes.items()},
            **_plain(_auc(sample[each.applies(sample)], [each])),
        }
    return {
        **{name: int(np.count_nonzero(labels == label)) for label, name in enumerate(CLASSES)},
        **_plain(auc),
        "shortcut": is_shortcut,
        "causes": _causes(rows) if is_shortcut else [],
        "properties": rows,
    }


def draw(labels: np.ndarray, most: int) -> np.ndarray:
    """The places of up to ``most`` files of each class, drawn alike each time and taking turns."""
    rng = np.random.default_rng(0)
    classes = (np.flatnonzero(labels == label) for label in (REAL, FAKE))
    drawn = [rng.choice(places, min(most, len(places)), replace=False) for places in classes]
    turns = np.concatenate([np.arange(len(places)) for places in drawn])
    return np.concatenate(drawn)[np.argsort(turns, kind="stable")]


def _auc(records: np.ndarray, properties: Iterable[Property]) -> AUC | None:
    if not len(records):
        return None
    columns = [column for each in properties for column in each.features(records)]
    return cross_validate(np.stack(columns, axis=1, dtype=np.float32), records["label"])


def _plain(auc: AUC | None) -> dict[str, Any]:
    return {"auc": auc and auc.value, "auc_ci": auc and list(auc.interval(_ALPHA))}


def _causes(rows: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The properties that are shortcuts alone, else those that beat chance; surest first."""
    lows = {key: row["auc_ci"][0] for key, row in rows.items() if row["auc_ci"]}
    ranked = sorted(lows, key=lambda key: -lows[key])
    return [key for key in ranked if lows[key] > LIMIT] or [key for key in ranked if lows[key] > 50]
