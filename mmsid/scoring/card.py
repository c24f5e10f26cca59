"""What scoring must know of a model besides its weights. It is plain data and needs no torch."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mmsid.errors import require
from mmsid.io.face_crops import MARGIN, Settings
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.ops.crop import PADDINGS, center_crop
from mmsid.ops.resize import INTERPOLATIONS, resize

UNSURE = "unsure"
_LARGEST_SIDE = 4096


class Thresholds(NamedTuple):
    """Logits over ``fake_above`` are fake, and those up to ``real_up_to`` real, if that is set."""

    fake_above: float = 0.0
    real_up_to: float | None = 0.0

    @classmethod
    def at_score(cls, score: float) -> Self:
        require(0 < score < 1, f"The threshold is a score between 0 and 1, not {score}.")
        logit = float(np.log(score) - np.log1p(-score))
        return cls(logit, logit)

    def verdict(self, logit: float) -> str:
        if logit > self.fake_above:
            return CLASSES[FAKE]
        return CLASSES[REAL] if self.real_up_to is not None and logit <= self.real_up_to else UNSURE

    def tally(self, logits: np.ndarray) -> dict[str, int]:
        """How many logits get each verdict."""
        counts = Counter(map(self.verdict, logits.tolist()))
        return {name: counts[name] for name in (CLASSES[FAKE], UNSURE, CLASSES[REAL])}


class Step(NamedTuple):
    """A centre crop to ``size`` (height, width), or with an ``interpolation`` a resize."""

    size: tuple[int, int]
    interpolation: str = ""
    padding: str = "black"

    def __call__(self, img: np.ndarray) -> np.ndarray:
        if self.interpolation:
            return resize(img, self.size, self.interpolation)
        return center_crop(img, self.size, self.padding)


class Card(NamedTuple):
    """A model's task, its test pipeline and its verdicts.

    Attributes:
        task: ``'images'``, or ``'faces'`` for a model of aligned face crops.
        steps: What takes an image to the network's input.
        face_margin: The margin of the crops that a face model was trained on.
        face_size: Their side.
        temperature: What its head is divided by, if it is calibrated.
    """

    task: str
    steps: tuple[Step, ...]
    thresholds: Thresholds = Thresholds()
    face_margin: float = MARGIN
    face_size: int = Settings().size
    temperature: float | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.steps[-1].size

    @property
    def only_crops(self) -> bool:
        return len(self.steps) == 1 and not self.steps[0].interpolation

    def prepare(self, img: np.ndarray) -> tuple[np.ndarray, bool]:
        """The network's input, and whether a crop had to pad it."""
        padded = False
        for step in self.steps:
            padded |= not step.interpolation and bool(np.less(img.shape[:2], step.size).any())
            img = step(img)
        return img, padded

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_json(cls, text: str) -> Self:
        task, steps, thresholds, *rest = (json.loads(text)[name] for name in cls._fields)
        return cls(
            task,
            tuple(Step(tuple(size), *how) for size, *how in steps),
            Thresholds(*thresholds),
            *rest,
        )


def steps_of(pipeline: Sequence[Mapping[str, Any]]) -> tuple[Step, ...]:
    """Read a config's test pipeline. Nothing is built from it, so it can run no code."""
    steps = []
    for transform in pipeline:
        kind = str(transform["type"])
        # SelfBlend forges the samples that a dataset labels fake, and an upload has no label.
        if kind in ("mmsid.LoadImage", "mmsid.SelfBlend", "mmsid.PackInputs", "PackInputs"):
            continue
        require(
            kind in ("mmsid.CenterCrop", "mmsid.Resize"),
            f"its test pipeline holds {kind}, and scoring knows only mmsid.CenterCrop and "
            "mmsid.Resize. Use `mmsid test` with its config",
        )
        size = transform.get("size", 256)
        height, width = size if isinstance(size, Sequence) else (size, size)
        how = transform.get("interpolation", "bilinear") if kind == "mmsid.Resize" else ""
        padding = transform.get("padding", "black")
        require(
            0 < min(height, width) <= max(height, width) <= _LARGEST_SIDE
            and how in ("", *INTERPOLATIONS)
            and padding in PADDINGS,
            f"its test pipeline has the bad step {dict(transform)}",
        )
        steps.append(Step((int(height), int(width)), how, padding))
    require(steps, "its test pipeline has no crop or resize")
    return tuple(steps)
