"""What a model is shown of a file, and where in that it looks."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from mmsid.engine import attention
from mmsid.errors import ImageError, InputError, require
from mmsid.faces import build_detector
from mmsid.io.face_crops import RECORD, read_record
from mmsid.io.images import read_image
from mmsid.io.inputs import is_video
from mmsid.ops.attention import enlarge
from mmsid.scoring.faces import FaceScorer, require_square
from mmsid.scoring.loading import default_device
from mmsid.scoring.network import TorchRuntime
from mmsid.scoring.ready import ModelFile
from mmsid.scoring.restore import Restored, restore


class Look(NamedTuple):
    """A model's look at one file.

    Attributes:
        source: The file's pixels, or the aligned face that was found in it.
        pixels: What the test pipeline makes of those.
        padded: Whether it had to pad them.
        grad_cam: The map of ``pixels``, from 0 to 1.
        place: Which face of which frame was taken, as in a row of ``mmsid detect``.
    """

    source: np.ndarray
    pixels: np.ndarray
    padded: bool
    grad_cam: np.ndarray
    place: dict[str, object]


def read_still(path: str) -> np.ndarray:
    """An image's pixels. A video is refused with advice."""
    if os.path.isfile(path) and is_video(path):
        raise ImageError(
            "a video needs a face model as --model, or explain its crops from `mmsid faces`"
        )
    return read_image(path)


class Attender:
    """Takes Grad-CAM as FAC does, of the trained weights: nothing adapts to the input.

    Args:
        model: A zoo name or a checkpoint.
        device: By default a GPU where there is one.
        face_model: YuNet's weights, which are read or downloaded once a face must be found.
        aligned: Whether every input is an aligned crop. Those of ``mmsid faces`` are recognised.
        say: Hears of crops that were cut otherwise than the model's training crops.
    """

    def __init__(
        self,
        model: str | Path,
        device: str | None,
        face_model: str | Path | None,
        aligned: bool,
        say: Callable[[str], None],
    ) -> None:
        self.name, path, _ = ModelFile.find(model)
        self._restored = restore(path)
        self.model, self.card = self._restored.model, self._restored.card
        require(
            self.card.task == "faces" or not (aligned or face_model),
            "--aligned and --face-model are for face models, and this one is for images.",
        )
        self._face_model, self._aligned, self._say = face_model, aligned, say
        self._margins = {self.card.face_margin}
        self._runtime = TorchRuntime(self.model, str(device or default_device()), "fp32")
        self.layer = _default_layer(self._restored)
        try:
            self._grad_cam(np.zeros((*self.card.size, 3), np.uint8))
        except InputError as error:
            raise InputError(f"{model} has no Grad-CAM. {error} Leave out --model.") from error

    def __call__(self, path: str, aligned: bool = False) -> Look:
        """Raises :class:`ImageError` for a file that is broken or lacks the face that is needed."""
        place: dict[str, object] = {}
        if self.card.task == "images":
            source = read_still(path)
        elif (
            aligned or self._aligned or os.path.exists(os.path.join(os.path.dirname(path), RECORD))
        ):
            source = require_square(read_image(path))
            self._check_margin(Path(path).parent)
        else:
            source, place = self._face(path)
        # A face that was found has been through the pipeline already.
        pixels, padded = (source, False) if place else self.card.prepare(source)
        grad_cam = self._grad_cam(pixels)
        if not np.isfinite(grad_cam).all():
            raise ImageError("the model's output is not a number")
        return Look(source, pixels, padded, grad_cam, place)

    def logit(self, pixels: np.ndarray) -> float:
        """The log-odds that a look's pixels are fake."""
        return float(self._runtime(pixels[None])[0][0])

    def _check_margin(self, folder: Path) -> None:
        with suppress(InputError):  # Another program's crops have no record.
            if (margin := read_record(folder).settings.margin) not in self._margins:
                self._margins.add(margin)
                self._say(
                    f"The model was trained on crops with a margin of {self.card.face_margin}, "
                    f"not {margin} as in {folder}. Extract the faces again with its margin."
                )

    def _face(self, path: str) -> tuple[np.ndarray, dict[str, object]]:
        [outcome] = self._face_scorer([path])
        if outcome.pixels is None or outcome.details is None:
            raise ImageError(outcome.error)
        details = outcome.details
        return outcome.pixels, {key: details[key] for key in ("face", "faces", "frame", "box")}

    @cached_property
    def _face_scorer(self) -> FaceScorer:
        detector = build_detector(model=str(self._face_model) if self._face_model else None)
        return FaceScorer(self._restored, self._runtime, detector, adapt=False)

    def _grad_cam(self, pixels: np.ndarray) -> np.ndarray:
        frames = torch.from_numpy(pixels).permute(2, 0, 1)[None]
        with attention.full_precision(self.model), torch.no_grad():
            x = attention.prepare(self.model, frames)
            maps = attention.attention_maps(self.model, self.layer, x)
            return enlarge(maps, pixels.shape[:2])[0].cpu().numpy()  # A feature may be smaller.


def _default_layer(restored: Restored) -> str:
    """The layer that FAC would use, or else the backbone's last stage."""
    stages = [
        f"backbone.{name}"
        for name, stage in restored.model.get_submodule("backbone").named_children()
        if any(True for _ in stage.parameters())
    ]
    usual = attention.LAYER if attention.LAYER in stages else stages[-1]
    return next(iter(restored.attention), usual)
