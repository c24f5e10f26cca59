"""A list of millions of labelled files that costs little more than their names."""

import bisect
import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from mmsid.errors import InputError


class NoSplitError(InputError):
    """The data lacks a split, as opposed to having one that cannot be read."""


class Group(NamedTuple):
    """Files of one label and subset, named relative to one folder."""

    folder: str
    names: np.ndarray
    label: int
    subset: str

    def item(self, number: int) -> dict[str, Any]:
        """What a pipeline starts from, for one of the files."""
        path = os.path.join(self.folder, os.fsdecode(self.names[number]))
        return {"img_path": path, "gt_label": self.label, "subset": self.subset}


class Files(Protocol):
    """A :class:`Group`, or the frames of one video."""

    @property
    def names(self) -> np.ndarray: ...

    @property
    def label(self) -> int: ...

    def item(self, number: int) -> dict[str, Any]: ...


@dataclass
class Listing:
    """What a search for images found, and what the user should hear about it.

    Attributes:
        groups: The labelled images.
        absent: The benchmarks and subsets that were asked for and not found.
        warnings: Whole sentences.
        other_files: The number of files that are not images.
    """

    groups: list[Group] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    other_files: int = 0


def pack(names: Iterable[bytes]) -> np.ndarray:
    """Sort file names into one array, which forked workers read without copying it."""
    return np.array(sorted(names), dtype=np.bytes_)


def spread(total: int, count: int) -> np.ndarray:
    """At most ``count`` distinct places among ``total``, evenly from the first to the last."""
    return np.linspace(0, total - 1, min(count, total)).round().astype(int)


class FileList(Sequence[dict[str, Any]]):
    """Stands in for MMEngine's list of dicts, and makes each dict when it is asked for."""

    def __init__(self, groups: Iterable[Files]) -> None:
        self._groups = list(groups)
        self._starts = [0, *itertools.accumulate(len(group.names) for group in self._groups)]

    @property
    def labels(self) -> np.ndarray:
        """Every file's label."""
        labels = np.array([group.label for group in self._groups], dtype=np.uint8)
        return labels.repeat(np.diff(self._starts))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int | slice) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return [self[each] for each in place]
        number = bisect.bisect_right(self._starts, place) - 1
        return self._groups[number].item(place - self._starts[number])
