"""The figures of ``explain``: which panels each one has, and its entry in the summary."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmsid.apis.sampling import Sample
from mmsid.errors import ImageError
from mmsid.io.atomic import write_atomically
from mmsid.io.figures import SUFFIX, distinct_name
from mmsid.io.labels import CLASSES
from mmsid.io.predictions import is_fake, sigmoid
from mmsid.models import MFRPreprocessor
from mmsid.ops.crop import center_crop
from mmsid.ops.means import Means
from mmsid.ops.power import luma, power_spectrum
from mmsid.ops.regions import overlap
from mmsid.scoring.attending import Attender, Look, read_still
from mmsid.visualization import averages, features
from mmsid.visualization.sheet import TOP, Panel, render

_SIDE = 256
Entry = dict[str, Any]


def _middle(pixels: np.ndarray) -> np.ndarray:
    """SAFE's crop. A smaller image is not padded, as the padding's edge would be in every band."""
    return center_crop(pixels, (min(pixels.shape[0], _SIDE), min(pixels.shape[1], _SIDE)))


class Drawer:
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
