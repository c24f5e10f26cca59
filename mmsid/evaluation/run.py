"""One model's predictions as arrays, and the rates and counts of any group of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmsid.errors import InputError, require, some
from mmsid.evaluation.intervals import Estimate, Sample, estimate
from mmsid.evaluation.subsets import Subset, group_subsets
from mmsid.evaluation.videos import Videos, pool_frames
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.predictions import Prediction

VIDEO = "video_"
LEVELS = ("", VIDEO)
_STILL = -1
Estimates = dict[str, Estimate]


class Rates(NamedTuple):
    """The defined rates of each subset, and of all files."""

    subsets: dict[str, Estimates]
    pooled: Estimates


@dataclass(frozen=True)
class Run:
    """Checked predictions, with an array for each column. Make one with :meth:`of`.

    Attributes:
        rows: The predictions.
        labels: Each row's label.
        logits: Each row's logit, or NaN.
        padded: Whether each row was padded.
        videos: Each row's video, numbered by subset and id, or -1.
        faces: Each row's person within its video.
        units: Each row's video, or a number of its own. The rows' order does not change them.
        video_labels: Each video's label.
        subsets: The rows of each subset.
        files: The rows that are left when a file that several subsets list counts once.
        by_score: Whether a video's frames are averaged as scores and not as logits.
    """

    rows: list[Prediction]
    labels: np.ndarray
    logits: np.ndarray
    padded: np.ndarray
    videos: np.ndarray
    faces: np.ndarray
    units: np.ndarray
    video_labels: np.ndarray
    subsets: dict[str, Subset]
    files: np.ndarray
    by_score: bool

    @classmethod
    def of(cls, predictions: Sequence[Prediction], by_score: bool = False) -> "Run":
        rows = [row.checked() for row in predictions]
        _check_scored(rows)
        logits = np.array([row.logit for row in rows], dtype=float)
        labels = np.array([row.label for row in rows], dtype=np.int8)
        videos, video_labels = _number_videos(rows, labels)
        ranks = np.empty(len(rows), int)
        ranks[np.argsort(logits)] = np.arange(len(rows))
        return cls(
            rows=rows,
            labels=labels,
            logits=logits,
            padded=np.array([row.padded for row in rows], dtype=bool),
            videos=videos,
            faces=np.array([row.face for row in rows]),
            units=np.where(videos == _STILL, len(video_labels) + ranks, videos),
            video_labels=video_labels,
            subsets=group_subsets(rows),
            files=_each_file_once(rows),
            by_score=by_score,
        )

    def rescored(self, logits: np.ndarray, by_score: bool) -> "Run":
        """Another model's run on these rows, which is resampled in step with this one."""
        return replace(self, logits=logits, by_score=by_score)

    @property
    def levels(self) -> tuple[str, ...]:
        """What comes before the names of its rates: nothing, and ``video_`` if it has videos."""
        return LEVELS if len(self.video_labels) else LEVELS[:1]

    @cached_property
    def scored_videos(self) -> Videos:
        frames = (self.videos != _STILL) & ~np.isnan(self.logits)
        videos, faces, logits = self.videos[frames], self.faces[frames], self.logits[frames]
        return pool_frames(videos, faces, logits, self.by_score)

    def sample(self, rows: np.ndarray, level: str) -> Sample:
        """The scored images and frames among ``rows``, or their scored videos."""
        if level == VIDEO:
            numbers, logits, _ = self.scored_videos
            chosen = np.isin(numbers, self.videos[rows])
            return Sample(self.video_labels[numbers[chosen]], logits[chosen], numbers[chosen])
        rows = rows[~np.isnan(self.logits[rows])]
        return Sample(self.labels[rows], self.logits[rows], self.units[rows])

    def rates(self, intervals: bool = True) -> Rates:
        """Measure every group. Shared reals are resampled alike in each subset that has them."""

        def measured(rows: np.ndarray, *seeds: str) -> Estimates:
            return {
                level + name: rate
                for level in self.levels
                for name, rate in estimate(
                    self.sample(rows, level), seeds if intervals else None
                ).items()
            }

        subsets = {
            name: measured(subset.rows, subset.pool or name, name)
            for name, subset in self.subsets.items()
        }
        # A lone subset is all the files, and must not show another interval than they do.
        if len(subsets) == 1 and len(self.files) == len(self.rows):
            return Rates(subsets, *subsets.values())
        return Rates(subsets, measured(self.files, "", ""))

    def counts(self, rows: np.ndarray) -> dict[str, int]:
        """How many of each class were scored, broken and padded."""
        labels, scored = self.labels[rows], ~np.isnan(self.logits[rows])
        kinds = {
            "": labels[scored],
            "broken_": labels[~scored],
            "padded_": labels[scored & self.padded[rows]],
        }
        if VIDEO in self.levels:
            videos = np.setdiff1d(self.videos[rows], [_STILL])
            scored = np.isin(videos, self.scored_videos.numbers)
            kinds[VIDEO] = self.video_labels[videos[scored]]
            kinds[f"{VIDEO}broken_"] = self.video_labels[videos[~scored]]
        return {
            kind + name: int(np.count_nonzero(chosen == label))
            for kind, chosen in kinds.items()
            for label, name in enumerate(CLASSES)
        }


def _check_scored(rows: list[Prediction]) -> None:
    require(rows, "There are no predictions to measure.")
    if wrong := [f"{row.path} has {row.label!r}" for row in rows if row.label not in (REAL, FAKE)]:
        raise InputError(f"A label must be {REAL} (real) or {FAKE} (fake), but {some(wrong, 3)}.")
    if all(row.error for row in rows):
        failures = [f"{row.path or row.video} ({row.error})" for row in rows]
        kind = "video" if rows[0].video else "image"
        raise InputError(f"No {kind} could be scored: {some(failures, 3)}.")


def _number_videos(rows: list[Prediction], labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's video and each video's label. One id in two subsets is two videos."""
    names = sorted({(row.subset, row.video) for row in rows if row.video})
    numbers = {name: number for number, name in enumerate(names)}
    videos = np.array([numbers[row.subset, row.video] if row.video else _STILL for row in rows])
    frames, video_labels = videos != _STILL, np.zeros(len(names), labels.dtype)
    video_labels[videos[frames]] = labels[frames]
    mixed = np.unique(videos[frames][video_labels[videos[frames]] != labels[frames]])
    require(
        not len(mixed),
        f"These videos have both real and fake frames: {some([names[n][1] for n in mixed], 3)}. "
        "Give each video an id of its own, and one label.",
    )
    return videos, video_labels


def _each_file_once(rows: list[Prediction]) -> np.ndarray:
    """Rows that share a path are one file unless their results differ. Rows with none all stay."""
    if len({row.path for row in rows}) == len(rows):
        return np.arange(len(rows))
    kept: dict[object, int] = {}
    for index, row in enumerate(rows):
        key = (row.path, row.video, row.face, row.label, row.logit) if row.path else index
        if row.subset < rows[kept.setdefault(key, index)].subset:
            kept[key] = index
    return np.array(sorted(kept.values()))
