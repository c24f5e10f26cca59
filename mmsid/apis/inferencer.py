"""Score images and videos from Python."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import Image

from mmsid.errors import require
from mmsid.io.atomic import write_atomically
from mmsid.io.figures import HEATMAP_SUFFIX, distinct_name
from mmsid.io.images import Snapshot, Source
from mmsid.io.inputs import Inputs, is_video
from mmsid.io.predictions import Prediction
from mmsid.io.row_files import COLUMNS
from mmsid.scoring import zoo
from mmsid.scoring.card import Thresholds
from mmsid.scoring.images import ImageScorer
from mmsid.scoring.lone import Spreading
from mmsid.scoring.onnx_runtime import OnnxRuntime
from mmsid.scoring.outcome import Outcome
from mmsid.scoring.pool import batched, ordered_map
from mmsid.scoring.ready import ReadyModel
from mmsid.visualization.heatmap import heatmap_png

if TYPE_CHECKING:
    from torch import nn

    from mmsid.scoring.faces import FaceScorer

Row = dict[str, Any]
Input = Source | BinaryIO
_BYTES = bytes | bytearray | memoryview
_LARGEST_GRID = 16


def get_model(name_or_file: str | Path = zoo.DEFAULT) -> "nn.Module":
    """MMPretrain's ``ImageClassifier`` with a zoo entry's or a checkpoint's weights."""
    from mmsid.scoring.restore import restore

    return restore(zoo.locate(name_or_file)[1]).model


class SIDInferencer:
    """Gives the rows of ``mmsid detect`` as dicts.

    Example:
        >>> SIDInferencer()(["photo.jpg", "uploads"])[0]["verdict"]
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
        given = None if threshold is None else Thresholds.at_score(threshold)
        ready = ReadyModel(model, device, precision, workers, say)
        self.card, self.heatmaps = ready.card, heatmaps
        self.thresholds = given or self.card.thresholds
        if self.thresholds.real_up_to is None:
            say(
                "This model says fake or unsure, never real. To get real, run `mmsid calibrate` "
                "on reals and fakes of your own, or pass --threshold."
            )
        self._score: ImageScorer | FaceScorer
        self._taking_input: Callable[[], AbstractContextManager[None]] = nullcontext
        if ready.for_faces:
            require(grid == 1, "--grid is for image models, and this one is for faces.")
            self._score = _face_scorer(ready, face_model, aligned, adapt, say)
        else:
            require(not aligned, "--aligned is for face models, and this one is for images.")
            require(grid == 1 or self.card.only_crops, "--grid needs a model that never resizes.")
            runtime = ready.runtime
            if isinstance(runtime, OnnxRuntime) and ready.workers > 1:
                runtime = Spreading(runtime, ready.workers)
                self._taking_input = runtime.taking_input
            self._score = ImageScorer(self.card, runtime, grid)
        self._batch, self._workers = max(ready.batch // grid**2, 1), ready.workers
        # By process, since a forked child has none of its parent's threads.
        self._pool = cache(lambda process: ready.pool())
        unadapted = not adapt and ready.restored and ready.restored.attention
        if self.card.temperature and not given and (precision != "fp32" or grid != 1 or unadapted):
            say("The calibrated rates were not fitted for bf16, --grid or this --no-adapt.")
        settings = {
            precision: precision != "fp32",
            f"threshold={threshold}": given is not None,
            f"grid={grid}": grid != 1,
            "aligned": aligned,
            "no-adapt": ready.for_faces and not adapt,
        }
        #: The rows' ``model``: its name and hash, and the settings that change results.
        self.name = "+".join([ready.file.name, *(key for key, on in settings.items() if on)])

    def __call__(self, inputs: Input | Iterable[Input]) -> list[Row]:
        """Score one input or many: paths, bytes, binary files, Pillow images or RGB arrays.

        An input that cannot be scored gives a row with an ``error``, and raises nothing.
        """
        return list(self.stream(inputs))

    def stream(self, inputs: Input | Iterable[Input], background: bool = False) -> Iterator[Row]:
        """Yield the same rows in the same order, in flat memory.

        Args:
            background: Whether another thread may read ``inputs``. A row then comes as soon as it
                is ready, though the next input is slow to arrive.
        """
        batches, pool = batched(self._expand(inputs), self._batch), self._pool(os.getpid())
        for rows in ordered_map(self._rows, batches, pool, 4 * self._workers, background):
            yield from rows

    def _expand(self, inputs: Any) -> Iterator[Source]:
        one = isinstance(inputs, str | os.PathLike | _BYTES | Image.Image) or hasattr(
            inputs, "read"
        )
        if one or (isinstance(inputs, np.ndarray) and inputs.ndim < 4):
            inputs = [inputs]
        for source in inputs:
            if isinstance(source, str | os.PathLike):
                path = os.fspath(source)
                yield from Inputs([path], self.heatmaps) if os.path.isdir(path) else [path]
            elif isinstance(source, Image.Image | np.ndarray):
                yield Snapshot(self._score.decode, source)
            else:
                content = source.read() if hasattr(source, "read") else source
                require(
                    isinstance(content, _BYTES),
                    "An input is a path, bytes, a binary file, a Pillow image or an array, "
                    f"not {type(source).__name__}.",
                )
                yield bytes(content)

    def _rows(self, sources: list[Source]) -> list[Row]:
        with self._taking_input():
            return [self._row(*pair) for pair in zip(sources, self._score(sources), strict=True)]

    def _row(self, source: Source, outcome: Outcome) -> Row:
        path = source if isinstance(source, str) else None
        row: Row = {**dict.fromkeys(COLUMNS), "path": path, "model": self.name}
        if path and is_video(path):
            row["video"] = path
        if outcome.info:
            row.update(outcome.info._asdict(), container=outcome.info.container or None)
        result = Prediction("", 0, "", outcome.logit, outcome.error).checked()
        if result.logit is None:
            return {**row, "error": result.error}
        row.update(outcome.details or {}, logit=result.logit, score=result.score)
        row["verdict"] = self.thresholds.verdict(result.logit)
        if self.heatmaps and outcome.pixels is not None and outcome.evidence is not None:
            pixels = np.ascontiguousarray(outcome.pixels)
            name = distinct_name(path) if path else hashlib.sha256(pixels.data).hexdigest()[:16]
            row["heatmap"] = os.path.join(self.heatmaps, name + HEATMAP_SUFFIX)
            write_atomically(
                row["heatmap"], heatmap_png(outcome.pixels, outcome.evidence, row["score"])
            )
        return row


def _face_scorer(
    ready: ReadyModel,
    face_model: str | Path | None,
    aligned: bool,
    adapt: bool,
    say: Callable[[str], None],
) -> "FaceScorer":
    from mmsid.faces import build_detector

    if aligned:
        say(
            "Taking the inputs as `mmsid faces` makes them: square, aligned on five points, with "
            f"a margin of {ready.card.face_margin:.0%}. Other crops give scores that mean nothing."
        )
    if adapt and ready.restored and not ready.restored.attention:
        say(
            "This checkpoint holds no attention map, or was calibrated without adaptation, "
            "so the model does not adapt to each video."
        )
    detector = None if aligned else build_detector(model=str(face_model) if face_model else None)
    return ready.face_scorer(detector, adapt)
