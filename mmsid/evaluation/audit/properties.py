"""What a file gives away without its content: for the classifier, the table and the advice."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Crop = tuple[int, int]

DEFAULT_CROP = 256

_VALUES_SHOWN = 3


class Property(NamedTuple):
    """One property, measured on records.

    Attributes:
        title: Its name in a sentence.
        features: Its columns for the classifier.
        describe: Its cell in the table, for some files of one class.
        advice: What to do when it gives the label away.
        applies: Which files have it. On the others it would only echo the container.
    """

    title: str
    features: Callable[[np.ndarray], list[np.ndarray]]
    describe: Callable[[np.ndarray], str]
    advice: str
    applies: Callable[[np.ndarray], np.ndarray] = lambda records: np.ones(len(records), bool)


def properties(crop: Crop) -> dict[str, Property]:
    """The properties by key, for a model that takes crops of this (height, width)."""

    def undersized(records: np.ndarray) -> np.ndarray:
        return (records["height"] < crop[0]) | (records["width"] < crop[1])

    return {
        "container": Property(
            "container",
            lambda records: [records["container"] == c for c in np.unique(records["container"])],
            lambda records: _commonest(records["container"], bytes.decode),
            "Give both classes the same history: compress the class that has never been "
            "compressed, as the other was. Converting JPEG files to PNG only hides the shortcut.",
        ),
        "jpeg_quality": Property(
            "JPEG quality",
            lambda records: [records["jpeg_quality"]],
            lambda records: _spread(records["jpeg_quality"]),
            "Save the fakes at qualities drawn from those of the reals, or keep only the "
            "qualities that both classes have.",
            _is_jpeg,
        ),
        "earlier_jpeg": Property(
            "earlier JPEG",
            lambda records: [records["earlier_jpeg"]],
            lambda records: _count(records["earlier_jpeg"]),
            "Files of one class were JPEG before they were converted. Use originals that never "
            "were, or put the other class through the same JPEG compression.",
            lambda records: ~_is_jpeg(records),
        ),
        "size": Property(
            "size",
            lambda records: [records["width"], records["height"], _aspect(records)],
            lambda records: _commonest(
                records["width"].astype(np.int64) << 32 | records["height"],
                lambda size: f"{size >> 32}x{size & 0xFFFFFFFF}",
            ),
            "Choose reals and fakes of the same sizes. Do not resize one class: resampling "
            "leaves traces of its own.",
        ),
        "undersized": Property(
            f"size under {crop[1]}x{crop[0]}",
            lambda records: [undersized(records)],
            lambda records: _count(undersized(records)),
            "Images smaller than the crop are padded, and a model sees the padding. Leave them "
            "out, or use a crop that fits them.",
        ),
    }


def _is_jpeg(records: np.ndarray) -> np.ndarray:
    return records["container"] == b"JPEG"


def _aspect(records: np.ndarray) -> np.ndarray:
    width, height = records["width"], records["height"]
    return np.maximum(width, height) / np.minimum(width, height)


def _commonest(values: np.ndarray, name: Callable[..., str]) -> str:
    kinds, counts = np.unique(values, return_counts=True)
    top = np.argsort(-counts, kind="stable")[:_VALUES_SHOWN]
    cells = [f"{name(kinds[place].item())} {_share(counts[place], len(values))}" for place in top]
    rest = len(kinds) - len(top)
    return ", ".join([*cells, f"{rest:,} more"] if rest else cells)


def _spread(values: np.ndarray) -> str:
    low, middle, high = np.percentile(values, (0, 50, 100), method="lower")
    return str(middle) if low == high else f"median {middle}, {low} to {high}"


def _count(flags: np.ndarray) -> str:
    return f"{np.count_nonzero(flags):,} of {len(flags):,}"


def _share(count: int, total: int) -> str:
    if count == total:
        return "100%"
    return "<1%" if 100 * count < total else f"{min(99, round(100 * count / total))}%"
