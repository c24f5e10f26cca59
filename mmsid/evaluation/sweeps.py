"""The perturbations of a stress test, their strengths, and the versions that they make."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from mmsid.errors import require
from mmsid.ops import augment, perturb
from mmsid.ops.augment import mask_share

Prepare = Callable[[np.ndarray], tuple[np.ndarray, bool]]


class Sweep(NamedTuple):
    """One perturbation at several strengths.

    Attributes:
        apply: Takes an image, a strength and, if ``seeded``, a seed.
        needs: The ``'whole'`` image, what is ``'near'`` the crop, or the network's ``'input'``.
        series: Its label among the sweeps that share a title.
    """

    name: str
    title: str
    axis: str
    strengths: tuple[float, ...]
    apply: Callable[..., np.ndarray]
    needs: Literal["whole", "near", "input"] = "near"
    seeded: bool = False
    series: str = ""

    def __call__(self, img: np.ndarray, strength: float, seed: int) -> np.ndarray:
        return self.apply(img, strength, seed) if self.seeded else self.apply(img, strength)

    def about(self) -> dict[str, Any]:
        """Its labels in ``stress.json``."""
        labels = {"name": self.name, "title": self.title, "axis": self.axis, "series": self.series}
        return {key: label for key, label in labels.items() if label}


_JPEG = (100, 95, 90, 85, 80, 75, 70, 60, 50, 30)
_SIGMAS = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2)
_SCALES = (0.5, 0.75, 0.9, 1.1, 1.5, 2)
_DEVIATIONS = (0.005, 0.01, 0.02, 0.05)
_FACTORS = (0, 0.5, 1.5, 2, 3)
_RATIOS = (0.1, 0.25, 0.5, 0.75, 0.9)
SWEEPS = (
    Sweep("jpeg", "JPEG", "quality", _JPEG, augment.jpeg_round_trip),
    Sweep("webp", "WebP", "quality", (100, 90, 80, 70, 50), perturb.webp_round_trip, "whole"),
    Sweep("blur", "Gaussian blur", "sigma", _SIGMAS, augment.gaussian_blur),
    Sweep("rescale", "Rescaling", "factor", _SCALES, augment.rescale, "whole"),
    Sweep("noise", "Gaussian noise", "deviation", _DEVIATIONS, perturb.add_noise, seeded=True),
    Sweep("sharpness", "Sharpness", "factor", _FACTORS, perturb.adjust_sharpness),
    Sweep("brightness", "Brightness", "factor", (0.5, 0.75, 1.5, 2), augment.adjust_brightness),
    Sweep("colour", "Colour", "factor", _FACTORS, augment.adjust_saturation),
    *(
        Sweep(
            f"mask{d}", "Mask", "ratio", _RATIOS, partial(mask_share, d), "input", True, f"{d} px"
        )
        for d in (2, 4, 8, 16, 32, 64)
    ),
)


def select(names: Sequence[str] | None) -> list[Sweep]:
    """The named sweeps in their usual order, or all. ``mask`` stands for every patch size."""
    if names is None:
        return list(SWEEPS)
    asked = {name.lower().replace("color", "colour") for name in names}
    aliases = [{sweep.name, sweep.name.rstrip("0123456789")} for sweep in SWEEPS]
    unknown = sorted(asked.difference(*aliases))
    require(
        asked and not unknown,
        f"There is no sweep {''.join(unknown[:1])!r}. Choose from: "
        f"{', '.join(sweep.name for sweep in SWEEPS)}, or mask for every patch size.",
    )
    return [sweep for sweep, own in zip(SWEEPS, aliases, strict=True) if own & asked]


def at(name: str, strength: float) -> Sweep:
    """One of the sweeps, at one strength."""
    [sweep] = select([name])
    return sweep._replace(strengths=(strength,))


def versions(
    img: np.ndarray,
    sweeps: Sequence[Sweep],
    prepare: Prepare,
    crop: tuple[int, int] | None,
    seed: int,
) -> Iterator[tuple[np.ndarray, bool]]:
    """What ``prepare`` makes of the clean image, and then of each sweep at each strength.

    The draws depend on ``seed`` and the pixels alone: not on the label, the order or other sweeps.

    Args:
        crop: The size of the centre crop, if that is all that ``prepare`` does.
    """
    near = img if crop is None else perturb.surroundings(img, crop)
    clean, padded = prepare(img)
    yield clean, padded
    seed = seed << 32 | zlib.crc32(clean.tobytes())
    for sweep in sweeps:
        for strength in sweep.strengths:
            if sweep.needs == "input":
                yield sweep(clean, strength, seed), padded
            else:
                yield prepare(sweep(near if sweep.needs == "near" else img, strength, seed))
