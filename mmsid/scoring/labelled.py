"""Score labelled images and videos on the runtime of ``detect``, in one version or several."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsid.datasets.cases import Case, Cases
from mmsid.errors import ImageError, some
from mmsid.evaluation.sweeps import Sweep, versions
from mmsid.io.images import read_image
from mmsid.io.predictions import Prediction
from mmsid.scoring.pool import batched, ordered_map
from mmsid.scoring.ready import ReadyModel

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
        self._ready = ready = ReadyModel(model, device, "fp32", workers, say)
        self.file, self.card = ready.file, ready.card
        self._faces = ready.face_scorer(None, adapt) if ready.for_faces else None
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

    def sweep(
        self,
        cases: Sequence[Case],
        sweeps: Sequence[Sweep] = (),
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Scored:
        """Score each file as it is, and then under each sweep at each of its strengths."""
        crop = self.card.size if self.card.only_crops else None
        make = partial(versions, sweeps=sweeps, prepare=self.card.prepare, crop=crop, seed=seed)
        return self.score(cases, make, 1 + sum(len(each.strengths) for each in sweeps), progress)

    def score(
        self, cases: Sequence[Case], make: Versions, count: int, progress: Progress | None = None
    ) -> Scored:
        """Decode each file once, and score the ``count`` inputs that ``make`` gives for it."""
        total, done, ready = sum(map(len, cases)), 0, self._ready
        scored = Scored([], np.empty((total, count), np.float32), np.empty((total, count), bool))

        def work(batch: list[Case]) -> tuple[int, Scored]:
            return len(batch), self._score([row for case in batch for row in case], make, count)

        with ready.pool() as pool:
            parts = ordered_map(work, batched(cases, ready.batch), pool, ahead=ready.workers + 1)
            for finished, part in parts:
                own = slice(len(scored.rows), len(scored.rows) + len(part.rows))
                scored.logits[own], scored.padded[own] = part.logits, part.padded
                scored.rows.extend(part.rows)
                done += finished
                if progress:
                    progress(done, len(cases))
        return scored

    def _score(self, rows: list[Prediction], make: Versions, count: int) -> Scored:
        logits = np.full((len(rows), count), np.nan, np.float32)
        padded = np.zeros((len(rows), count), bool)
        streams: dict[int, Iterable[tuple[np.ndarray, bool]]] = {}
        for index, row in enumerate(rows):
            if row.error:
                continue
            try:
                stream = make(read_image(row.path))
                # A photograph is let go at once. A video's crops are smaller than their versions.
                streams[index] = stream if self._faces else list(stream)
            except ImageError as error:
                rows[index] = row._replace(error=error.reason)
        for column, version in enumerate(zip(*streams.values(), strict=True)):
            inputs, padded[list(streams), column] = zip(*version, strict=True)
            batch = np.stack(inputs)
            found = (self._faces.run if self._faces else self._ready.runtime)(batch)[0]
            logits[list(streams), column] = found
        logits[~np.isfinite(logits).all(axis=1)] = np.nan
        rows = [
            row._replace(logit=float(logit), padded=bool(was_padded)).checked()
            for row, logit, was_padded in zip(rows, logits[:, 0], padded[:, 0], strict=True)
        ]
        return Scored(rows, logits, padded)
