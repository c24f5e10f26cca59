"""Score images and videos from Python."""

import hashlib
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from mmsid.cores import cores_per_rank
from mmsid.errors import require
from mmsid.io.atomic import write_atomically
from mmsid.io.cache import short_hash
from mmsid.io.figures import distinct_name
from mmsid.io.images import Source
from mmsid.io.inputs import Inputs, is_video
from mmsid.io.predictions import sigmoid
from mmsid.io.row_files import COLUMNS
from mmsid.scoring import zoo
from mmsid.scoring.card import Thresholds
from mmsid.scoring.images import ImageScorer
from mmsid.scoring.loading import Loaded, default_device, load
from mmsid.scoring.outcome import Outcome
from mmsid.scoring.pool import batched, ordered_map
from mmsid.visualization.heatmap import heatmap_png

if TYPE_CHECKING:
    from torch import nn

Row = dict[str, Any]
_LARGEST_GRID = 16


def get_model(name_or_file: str | Path = zoo.DEFAULT) -> "nn.Module":
    """MMPretrain's ``ImageClassifier`` with a zoo entry's or a checkpoint's weights."""
    from mmsid.scoring.restore import restore

    return restore(zoo.locate(name_or_file)[1]).model


class SIDInferencer:
    """Gives the rows of ``mmsid detect`` as dicts.

    Example:
        >>> SIDInferencer("safe")(["photo.jpg", "uploads"])[0]["verdict"]
        'unsure'

    Args:
        model: A zoo name, one of our checkpoints, or one of the authors'.
        device: ``'cpu'``, ``'cuda'`` or ``'cuda:N'``. By default a GPU where there is one.
        precision: ``'fp32'`` or ``'bf16'``.
        threshold: Scores over it are fake and the rest real, in place of the model's own rule.
        grid: For an image model, score up to this many crops down and across, not the middle one.
        heatmaps: A folder in which to draw each input's evidence.
        face_model: For a face model, YuNet's weights. By default they are downloaded.
        aligned: For a face model, whether the inputs are aligned crops already.
        adapt: For a face model, whether to adapt to each input, where the checkpoint can.
        workers: Threads. By default one for each core.
        say: Hears what a user should know about the model.
    """

    def __init__(
        self,
        model: str | Path = zoo.DEFAULT,
        device: str | None = None,
        precision: str = "fp32",
        threshold: float | None = None,
        grid: int = 1,
        heatmaps: str | Path | None = None,
        face_model: str | Path | None = None,
        aligned: bool = False,
        adapt: bool = True,
        workers: int | None = None,
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        require(precision in ("fp32", "bf16"), f"The precision is fp32 or bf16, not {precision}.")
        require(1 <= grid <= _LARGEST_GRID, f"The grid is from 1 to {_LARGEST_GRID}, not {grid}.")
        require(workers is None or workers > 0, f"Workers must be 1 or more, not {workers}.")
        given = None if threshold is None else Thresholds.at_score(threshold)
        name, path = zoo.locate(model)
        digest = short_hash(path)
        loaded = load(path, digest, str(device or default_device()), precision, say)
        self.card, self.heatmaps = loaded.card, heatmaps
        self.thresholds = given or self.card.thresholds
        if self.thresholds.real_up_to is None:
            say(
                "This model says fake or unsure, never real. To get real, run `mmsid calibrate` "
                "on real and fake images of your own, or pass --threshold."
            )
        self._score: Callable[[Sequence[Source]], list[Outcome]]
        if self.card.task == "faces":
            require(grid == 1, "--grid is for image models, and this one is for faces.")
            self._score = _face_scorer(loaded, face_model, aligned, adapt, say)
            # One video at a time takes all cores.
            self._batch, self._workers, start_thread = 1, 1, None
        else:
            require(not aligned, "--aligned is for face models, and this one is for images.")
            require(grid == 1 or self.card.only_crops, "--grid needs a model that never resizes.")
            self._score = ImageScorer(self.card, loaded.runtime, grid)
            self._batch = max(loaded.runtime.batch // grid**2, 1)
            self._workers, start_thread = workers or cores_per_rank(), loaded.runtime.start_thread
        self._pool = ThreadPoolExecutor(self._workers, initializer=start_thread)
        settings = {
            precision: precision != "fp32",
            f"threshold={threshold}": given is not None,
            f"grid={grid}": grid != 1,
            "aligned": aligned,
            "no-adapt": self.card.task == "faces" and not adapt,
        }
        #: The rows' ``model``: its name and hash, and the settings that change results.
        self.name = "+".join([f"{name}@{digest}", *(key for key, on in settings.items() if on)])

    def __call__(self, inputs: Source | Iterable[Source]) -> list[Row]:
        """Score one input or many: paths of files or folders, bytes, Pillow images or RGB arrays.

        An input that cannot be scored gives a row with an ``error``, and raises nothing.
        """
        return list(self.stream(inputs))

    def stream(self, inputs: Source | Iterable[Source]) -> Iterator[Row]:
        """Yield the same rows in the same order, each as soon as it is ready."""
        batches = batched(self._expand(inputs), self._batch)
        for rows in ordered_map(self._rows, batches, self._pool, ahead=4 * self._workers):
            yield from rows

    def _expand(self, inputs: Any) -> Iterator[Source]:
        one = isinstance(inputs, str | os.PathLike | bytes | bytearray | Image.Image)
        for source in (
            [inputs] if one or (isinstance(inputs, np.ndarray) and inputs.ndim < 4) else inputs
        ):
            if isinstance(source, str | os.PathLike):
                yield from Inputs(
                    [os.fspath(source)], skip=[self.heatmaps] if self.heatmaps else ()
                )
                continue
            require(
                isinstance(source, bytes | bytearray | memoryview | Image.Image | np.ndarray),
                f"An input is a path, bytes, a Pillow image or an array, not {type(source)}.",
            )
            yield bytes(source) if isinstance(source, bytearray | memoryview) else source

    def _rows(self, sources: list[Source]) -> list[Row]:
        return [self._row(*pair) for pair in zip(sources, self._score(sources), strict=True)]

    def _row(self, source: Source, outcome: Outcome) -> Row:
        path = source if isinstance(source, str) else None
        row: Row = {**dict.fromkeys(COLUMNS), "path": path, "model": self.name}
        if path and is_video(path):
            row["video"] = path
        if outcome.info:
            row.update(outcome.info._asdict(), container=outcome.info.container or None)
        if outcome.logit is None or not math.isfinite(outcome.logit):
            return {**row, "error": outcome.error or f"the model's logit is {outcome.logit}"}
        row.update(outcome.details or {}, logit=outcome.logit, score=sigmoid(outcome.logit))
        row["verdict"] = self.thresholds.verdict(outcome.logit)
        if self.heatmaps and outcome.pixels is not None and outcome.evidence is not None:
            pixels = np.ascontiguousarray(outcome.pixels)
            name = distinct_name(path) if path else hashlib.sha256(pixels.data).hexdigest()[:16]
            row["heatmap"] = os.path.join(self.heatmaps, f"{name}.png")
            write_atomically(
                row["heatmap"], heatmap_png(outcome.pixels, outcome.evidence, row["score"])
            )
        return row


def _face_scorer(
    loaded: Loaded,
    face_model: str | Path | None,
    aligned: bool,
    adapt: bool,
    say: Callable[[str], None],
) -> Callable[[Sequence[Source]], list[Outcome]]:
    from mmsid.faces import build_detector
    from mmsid.scoring.faces import FaceScorer
    from mmsid.scoring.network import TorchRuntime

    assert loaded.restored is not None
    assert isinstance(loaded.runtime, TorchRuntime)
    if aligned:
        say(
            "Taking the inputs as `mmsid faces` makes them: square, aligned on five points, with "
            f"a margin of {loaded.card.face_margin:.0%}. Other crops give scores that mean nothing."
        )
    if adapt and not loaded.restored.attention:
        say("This checkpoint holds no attention map, so the model does not adapt to each video.")
    detector = None if aligned else build_detector(model=str(face_model) if face_model else None)
    return FaceScorer(loaded.restored, loaded.runtime, detector, adapt)
