"""The transform that makes a fake of a real face."""

from typing import Any

import numpy as np

from mmsid.datasets.transforms.base import ImageTransform
from mmsid.errors import require
from mmsid.io.face_crops import template
from mmsid.io.labels import FAKE, REAL
from mmsid.ops.blend import Look, Patch, blend, restyle
from mmsid.registry import TRANSFORMS


@TRANSFORMS.register_module()
class SelfBlend(ImageTransform):
    """Blend a slightly altered and misplaced copy of an aligned face into the face itself.

    Either the copy or the background is given another look. The background's is given to every
    image, forged or not, so only the blend tells the classes apart. Channel order is of no account.

    Required keys: ``img``. Modified keys: ``img``, ``gt_label``. Optional keys, which it removes:
    ``self_blend``, by which a dataset says whether to forge, and ``face_points``, the five points
    in pixels. Without these, the face is taken to lie where ``mmsid faces`` puts it.

    Args:
        prob: Where the dataset does not say, the chance of forging an image that is real or has
            no label. Its ``gt_label`` is then 1 if it was forged, and 0 if not.
        background_prob: The chance that the background gets the other look. With 0, an image
            that is not forged stays as it is, as a test needs.
    """

    def __init__(self, prob: float = 0.5, background_prob: float = 0.5) -> None:
        super().__init__(prob)
        require(
            0 <= background_prob <= 1,
            f"SelfBlend: background_prob must be from 0 to 1, not {background_prob}.",
        )
        self.background_prob = background_prob

    def _random_choice(self) -> tuple[bool, bool, Look, Patch]:
        chances = np.random.random(2)
        return chances[0] < self.prob, chances[1] < self.background_prob, _look(), _patch()

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        self._check(results)
        img, label = results["img"], results.get("gt_label", REAL)
        points = _points(results.pop("face_points", None), img)
        by_chance, on_background, look, patch = self._draw()
        forge = results.pop("self_blend", by_chance and label == REAL)
        background = restyle(img, look) if on_background else img
        if forge:
            face = img if on_background else restyle(img, look)
            results.update(img=blend(background, face, points, patch), gt_label=FAKE)
        else:
            results.update(img=background, gt_label=label)
        return results


def _look() -> Look:
    uniform = np.random.uniform
    tint = uniform(-16, 16, 3) * (uniform() < 0.5)
    colour = Look(gain=uniform(0.88, 1.12), offsets=tuple(uniform(-20, 20) + tint))
    if uniform() < 0.5:
        return colour._replace(shrink=uniform(1.5, 5))
    return colour._replace(sharpen=uniform(0.5, 2))


def _patch() -> Patch:
    uniform = np.random.uniform
    return Patch(
        size=uniform(0.75, 1.1, 2).tolist(),
        ripples=[(uniform(0, 0.2 / periods), uniform(0, 2 * np.pi)) for periods in range(2, 7)],
        feather=uniform(0.02, 0.12),
        opacity=min(uniform(0.4, 1.6), 1),
        shift=(uniform(-0.08, 0.08), uniform(-0.04, 0.04)),
        zoom=uniform(0.95, 1.05),
    )


def _points(given: Any, img: np.ndarray) -> np.ndarray:
    if given is None:
        return template(1) * img.shape[1::-1]
    points = np.asarray(given, float)
    require(
        points.shape == (5, 2) and np.isfinite(points).all(),
        f"SelfBlend: face_points must be five (x, y) rows, not {points.tolist()}.",
    )
    return points
