"""Score labelled images and videos on the runtime of ``detect``, in one version or several."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsid.cores import cores_per_rank
from mmsid.datasets.cases import Case, Cases
from mmsid.errors import ImageError, require, some
from mmsid.io.cache import short_hash
from mmsid.io.images import read_image
from mmsid.io.predictions import Prediction
from mmsid.scoring import zoo
from mmsid.scoring.faces import FaceScorer
from mmsid.scoring.loading import default_device, load
from mmsid.scoring.network import TorchRuntime
from mmsid.scoring.pool import batched, ordered_map

#: Takes a decoded image to the network's inputs, each with whether it was padded.
Versions = Callable[[np.ndarray], Iterable[tuple[np.ndarray, bool]]]
Progress = Callable[[int, int], object]


class Scored(NamedTuple):
    """A row for each file with its first version's result, and a column for each version.

    A file that fails in any version has an error, and NaN in every column of ``logits``.
    """

    rows: list[Prediction]
    logits: np.ndarray
    padded: np.ndarray


class LabelledScorer:
    """A loaded model. The arguments are those of ``SIDInferencer``.

    Attributes:
        name: The model's name and hash.
        unit: ``'images'``, or ``'videos'`` for a face model.
        adaptation: As in the rows of ``detect``.
    """

    def __init__(
        self,
        model: str | Path,
        device: str | None = None,
        adapt: bool = True,
        workers: int | None = None,
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        require(workers is None or workers > 0, f"Workers must be 1 or more, not {workers}.")
        name, self.path = zoo.locate(model)
        self.digest = short_hash(self.path)
        self.name = f"{name}@{self.digest}"
        device = str(device or default_device())
        self.card, self._runtime, restored = load(self.path, self.digest, device, "fp32", say)
        self._workers = workers or cores_per_rank()
        self._faces = None
        if self.card.task == "faces":
            assert restored is not None
            assert isinstance(self._runtime, TorchRuntime)
            self._faces = FaceScorer(restored, self._runtime, None, adapt)
        self.unit = "videos" if self._faces else "images"
        self.adaptation = self._faces.adaptation if self._faces else "none"

    def crop_fault(self, listed: Cases, names: Sequence[str] = ("margin", "size")) -> str:
        """A sentence if some face crops differ in these settings from those of ``detect``."""
        ours = self._faces.settings._asdict() if self._faces else {}
        faults = {
            f"--{name.replace('_', '-')} {getattr(made, name)}, not {ours[name]}"
            for made in filter(None, listed.made)
            for name in names
            if getattr(made, name) != ours[name]
        }
        if not faults:
            return ""
        return f"Some crops are not as detect makes them for this model: {some(sorted(faults))}."

    def score(
        self,
        cases: Sequence[Case],
        versions: Versions | None = None,
        count: int = 1,
        progress: Progress | None = None,
    ) -> Scored:
        """Decode each file once, and score the ``count`` inputs that ``versions`` makes of it."""
        versions = versions or (lambda img: [self.card.prepare(img)])
        total = sum(map(len, cases))
        scored = Scored([], np.empty((total, count), np.float32), np.empty((total, count), bool))
        # One video at a time takes all cores, as in detect.
        size, workers = (1, 1) if self._faces else (self._runtime.batch, self._workers)
        start = None if self._faces else self._runtime.start_thread
        done = 0

        def work(batch: list[Case]) -> tuple[int, Scored]:
            return len(batch), self._score([row for case in batch for row in case], versions, count)

        with ThreadPoolExecutor(workers, initializer=start) as pool:
            parts = ordered_map(work, batched(cases, size), pool, ahead=workers + 1)
            for finished, part in parts:
                own = slice(len(scored.rows), len(scored.rows) + len(part.rows))
                scored.logits[own], scored.padded[own] = part.logits, part.padded
                scored.rows.extend(part.rows)
                done += finished
                if progress:
                    progress(done, len(cases))
        return scored

    def _score(self, rows: list[Prediction], versions: Versions, count: int) -> Scored:
        logits = np.full((len(rows), count), np.nan, np.float32)
        padded = np.zeros((len(rows), count), bool)
        streams: dict[int, Iterable[tuple[np.ndarray, bool]]] = {}
        for index, row in enumerate(rows):
            if row.error:
                continue
            try:
                stream = versions(read_image(row.path))
                # A photograph is let go at once. A video's crops are smaller than their versions.
                streams[index] = stream if self._faces else list(stream)
            except ImageError as error:
                rows[index] = row._replace(error=error.reason)
        for column, version in enumerate(zip(*streams.values(), strict=True)):
            inputs, padded[list(streams), column] = zip(*version, strict=True)
            batch = np.stack(inputs)
            found = (self._faces.run if self._faces else self._runtime)(batch)[0]
            logits[list(streams), column] = found
        logits[~np.isfinite(logits).all(axis=1)] = np.nan
        rows = [
            row._replace(logit=float(logit), padded=bool(was_padded)).checked()
            for row, logit, was_padded in zip(rows, logits[:, 0], padded[:, 0], strict=True)
        ]
        return Scored(rows, logits, padded)
