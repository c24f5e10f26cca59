"""Draw what SAFE's and ACMF's papers draw, of files and of whole data sets."""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmsid.apis.sampling import SPLITS, Sample, Say, is_data_set, sample_classes
from mmsid.errors import ImageError, require
from mmsid.io.atomic import write_atomically
from mmsid.io.figures import SUFFIX, SUMMARY, distinct_name, is_output
from mmsid.io.labels import CLASSES
from mmsid.io.predictions import is_fake, sigmoid
from mmsid.models import MFRPreprocessor
from mmsid.ops.correlation import WINDOW
from mmsid.ops.crop import center_crop
from mmsid.ops.means import Means
from mmsid.ops.power import luma, power_spectrum
from mmsid.ops.regions import overlap
from mmsid.scoring.attending import Attender, Look, read_still
from mmsid.visualization import averages, features
from mmsid.visualization.sheet import TOP, Panel, render

OUT = "work_dirs/explain"
LIMIT = 200
_SIDE = 256
_LARGEST_WINDOW = 16
PathLike = str | os.PathLike[str]
Entry = dict[str, Any]


def explain(
    paths: PathLike | Iterable[PathLike],
    model: str | Path | None = None,
    out: PathLike = OUT,
    *,
    limit: int = LIMIT,
    split: str | None = None,
    window: int = WINDOW,
    mask_ratio: float | None = None,
    device: str | None = None,
    face_model: str | Path | None = None,
    aligned: bool = False,
    say: Say = lambda message: None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> dict[str, Any]:
    """Draw each file, each data set and each pair of data sets, and return ``explain.json``.

    A file that cannot be used is listed under ``broken``, and raises nothing.

    Args:
        paths: Files, and data sets: folders or manifests.
        model: A zoo name or a checkpoint. Without one there is no Grad-CAM, and no download.
        out: The folder of the figures and of ``explain.json``.
        limit: The most images to read of each class of a data set.
        split: The one split of each data set to read. By default all count.
        window: The side of the local correlation's window.
        mask_ratio: MFR's r. By default the model's, or else the paper's.
        device: Where the model runs. By default a GPU where there is one.
        face_model: For a face model, YuNet's weights. By default they are downloaded.
        aligned: For a face model, whether the inputs are aligned crops already.
        say: Hears what a user should know about the inputs.
        progress: Is called after each image with the number done and their total.
    """
    require(limit > 0, f"--limit must be positive, not {limit}.")
    require(split in (None, *SPLITS), f"--split is one of {', '.join(SPLITS)}, not {split}.")
    require(2 <= window <= _LARGEST_WINDOW, f"--window is 2 to {_LARGEST_WINDOW}, not {window}.")
    require(0 <= (mask_ratio or 0) <= 1, f"--mask-ratio is from 0 to 1, not {mask_ratio}.")
    require(
        model is not None or not (device or face_model or aligned),
        "--device, --face-model and --aligned need --model.",
    )
    folder = Path(out).expanduser()
    require(folder.is_dir() or not folder.exists(), f"--out takes a folder, and {out} is a file.")
    named = _inputs([paths] if isinstance(paths, str | os.PathLike) else paths, say)
    data_sets = {p: sample_classes(p, split, limit, say) for p in named if is_data_set(p)}
    files = [path for path in named if path not in data_sets]
    total = len(files) + sum(len(s.paths) for each in data_sets.values() for s in each.values())
    attender = None if model is None else Attender(model, device, face_model, aligned, say)
    done = itertools.count(1)
    job = _Job(attender, folder, lambda: progress(next(done), total))

    mfr = _mfr(attender, mask_ratio)
    drawn = [entry for path in files if (entry := job.file(path, window, mfr))]
    averaged = [job.data_set(path, samples) for path, samples in data_sets.items()]
    result = {
        "format": 1,
        "model": attender and attender.name,
        "layer": attender and attender.layer,
        "limit": limit,
        "split": split,
        "files": drawn,
        "data_sets": averaged,
        "overlaps": [job.pair(*pair) for pair in itertools.combinations(job.attended, 2)],
        "broken": job.broken,
    }
    write_atomically(folder / SUMMARY, json.dumps(result, indent=2).encode())
    return result


def _inputs(paths: Iterable[PathLike], say: Say) -> list[str]:
    """Each path once, and none that an earlier run wrote, as a shell's ``*`` would give."""
    distinct: dict[str, str] = {}
    for path in map(os.path.expanduser, paths):
        if is_output(os.path.realpath(path)):
            say(f"Passed over {path}, which is named as this command's own output is.")
        else:
            distinct.setdefault(os.path.realpath(path), path)
    named = list(distinct.values())
    require(named, "Name the files or folders to explain.")
    require(any(map(os.path.lexists, named)), f"There is no file or folder {named[0]}.")
    return named


def _mfr(attender: Attender | None, ratio: float | None) -> MFRPreprocessor:
    own = attender and attender.model.data_preprocessor
    mfr = own if isinstance(own, MFRPreprocessor) else MFRPreprocessor()
    return mfr if ratio is None else MFRPreprocessor(mfr.d, ratio, mfr.cell_size)


def _middle(pixels: np.ndarray) -> np.ndarray:
    """SAFE's crop. A smaller image is not padded, as the padding's edge would be in every band."""
    return center_crop(pixels, (min(pixels.shape[0], _SIDE), min(pixels.shape[1], _SIDE)))


class _Job:
    """Draws figures, and gives each one's entry in the summary.

    Attributes:
        broken: The files that could not be used so far, and why.
        attended: The means of each data set that has a mean Grad-CAM.
    """

    def __init__(self, attender: Attender | None, out: Path, advance: Callable[[], object]) -> None:
        self._attender, self._out, self._advance = attender, out, advance
        self.broken: list[Entry] = []
        self.attended: dict[str, Means] = {}

    def file(self, path: str, window: int, mfr: MFRPreprocessor) -> Entry | None:
        if not (read := self._read(path)):
            return None
        source, look = read
        pixels = look.pixels if look else _middle(source)
        rows = [
            features.pixel_panels(pixels, window),
            *features.band_panels(pixels),
            features.mfr_panels(pixels, mfr),
        ]
        entry: Entry = {"path": path}
        size = "{1}x{0}".format(*pixels.shape)
        lines = [path, f"The middle {size} pixels, as stored"]
        if look and self._attender:
            logit = self._attender.logit(pixels)
            entry |= {"score": sigmoid(logit), "logit": logit, "padded": look.padded, **look.place}
            top_class = CLASSES[is_fake(logit)]
            rows.insert(0, features.attention_panels(pixels, look.grad_cam, top_class))
            where = (
                ", the face at {box} of frame {frame}".format(**look.place) if look.place else ""
            )
            lines[1] = f"The model's input of {size}{', padded' * look.padded}{where}"
            lines[1] += f": score {entry['score']:.3f}"
        return entry | {"figure": self._draw([path], lines, rows)}

    def data_set(self, path: str, samples: Mapping[str, Sample]) -> Entry:
        means = {kind: self._average(sample) for kind, sample in samples.items()}
        counts = {
            kind: {
                "listed": listed,
                "used": means[kind].count,
                "broken": len(paths) - means[kind].count,
            }
            for kind, (paths, listed, _) in samples.items()
        }
        entry: Entry = {"path": path, "classes": counts, "figure": None}
        if classes := {kind: each for kind, each in means.items() if each.count}:
            rows = [averages.spectrum_panels(classes)]
            if self._attender:
                rows.append(averages.mean_attention_panels(classes))
                self.attended[path] = Means.pooled(classes.values())
            entry["figure"] = self._draw([path], [path, f"Means of {describe(counts)}"], rows)
        return entry

    def pair(self, first: str, second: str) -> Entry:
        a, b = self.attended[first], self.attended[second]
        share = overlap(a["grad_cam"], b["grad_cam"])
        lines = [f"A: {first}", f"B: {second}", describe_overlap(share)]
        figure = self._draw([first, second], lines, [averages.overlap_panels(a, b)])
        return {"paths": [first, second], "overlap": share, "figure": figure}

    def _average(self, sample: Sample) -> Means:
        means = Means()
        for source, look in filter(None, (self._read(p, sample.aligned) for p in sample.paths)):
            seen = {"pixels": look.pixels, "grad_cam": look.grad_cam} if look else {}
            means.add(spectrum=power_spectrum(luma(_middle(source)), _SIDE), **seen)
        return means

    def _read(self, path: str, aligned: bool = False) -> tuple[np.ndarray, Look | None] | None:
        try:
            look = self._attender(path, aligned) if self._attender else None
            return (look.source if look else read_still(path)), look
        except ImageError as error:
            self.broken.append({"path": path, "error": error.reason})
            return None
        finally:
            self._advance()

    def _draw(self, of: Sequence[str], lines: list[str], rows: list[list[Panel]]) -> str:
        if self._attender:
            lines = [*lines, f"Grad-CAM of {self._attender.name} at {self._attender.layer}"]
        figure = self._out / (distinct_name(*of) + SUFFIX)
        write_atomically(figure, render(lines, rows))
        return str(figure)


def describe(classes: Mapping[str, Mapping[str, int]]) -> str:
    """How much of each class of a data set went into its means."""
    return ", ".join(f"{n['used']:,} of {n['listed']:,} {kind}" for kind, n in classes.items())


def describe_overlap(share: float | None) -> str:
    """A sentence on the ``overlap`` of two data sets."""
    amount = "none, as a mean map is flat" if share is None else f"{share:.1f}%"
    return f"Overlap of the {TOP.lower()} (intersection over union): {amount}"
