"""Score the faces of videos and photographs."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mmsid.engine.fac import FAC
from mmsid.errors import ImageError, InputError, require
from mmsid.faces import Detector, extract_faces
from mmsid.faces.container import describe_video
from mmsid.io.face_crops import RECORD, Settings, read_record
from mmsid.io.images import Decoded, ImageInfo, Source, decode
from mmsid.io.inputs import is_video
from mmsid.scoring.network import TorchRuntime
from mmsid.scoring.outcome import Outcome
from mmsid.scoring.restore import Restored


def require_square(crop: np.ndarray) -> np.ndarray:
    height, width = crop.shape[:2]
    if height != width:
        raise ImageError(f"an aligned crop is square, not {width}x{height}")
    return crop


class FaceScorer:
    """A face's logit is the mean over its frames, and the most suspicious face decides.

    Args:
        detector: What finds faces, or None for inputs that are aligned crops already.
        adapt: Whether to adapt to each input in FAC's paper mode, given an attention map.
    """

    def __init__(
        self, restored: Restored, runtime: TorchRuntime, detector: Detector | None, adapt: bool
    ) -> None:
        self.card, self.runtime, self.detector = restored.card, runtime, detector
        self.settings = Settings(size=self.card.face_size, margin=self.card.face_margin)
        self.fac = None
        if adapt and restored.attention:
            layer, target = next(iter(restored.attention.items()))
            self.fac = FAC.paper(
                restored.model, target, layer=layer, temperature=self.card.temperature or 1.0
            )
        self.adaptation = "FAC (paper)" if self.fac else "none"

    def __call__(self, sources: Sequence[Source]) -> list[Outcome]:
        return [self._score(source) for source in sources]

    def decode(self, source: Source) -> Decoded:
        return decode(source, upright=self.detector is not None)

    def _score(self, source: Source) -> Outcome:
        try:
            info, tracks, places = self._find(source)
        except InputError as error:
            return Outcome(error=error.reason if isinstance(error, ImageError) else str(error))
        frames = np.stack([self.card.prepare(crop)[0] for track in tracks for crop in track])
        logits, evidence = self.run(frames)
        owners = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
        means = [
            float(logits[owners == face].mean(dtype=np.float64)) for face in range(len(tracks))
        ]
        face = int(np.argmax(means))
        worst = int(np.where(owners == face, logits, -np.inf).argmax())
        details = {
            "face": face,
            "faces": len(tracks),
            "crops": len(tracks[face]),
            "adaptation": self.adaptation,
            **places[worst],
        }
        return Outcome(means[face], "", info, details, frames[worst], evidence[worst])

    def _find(self, source: Source) -> tuple[ImageInfo, list[np.ndarray], list[dict[str, object]]]:
        """The input's description, each face's crops, and where each crop is from."""
        video = Path(source) if isinstance(source, str | os.PathLike) and is_video(source) else None
        if self.detector is None:
            require(not video, "a video is not an aligned crop: leave out --aligned")
            self._require_same_margin(source)
            img, info = self.decode(source)
            return info, [require_square(img)[None]], [{}]
        if video:
            info = describe_video(video)
            record, tracks = extract_faces(video, self.detector, self.settings)
        else:
            img, info = self.decode(source)
            record, tracks = extract_faces(img, self.detector, self.settings)
        if record.error:
            raise InputError(record.error)
        places = [
            {"frame": seen.frame, "box": " ".join(str(round(edge)) for edge in seen.box)}
            for track in record.tracks
            for seen in track
        ]
        return info, tracks, places

    def _require_same_margin(self, crop: Source) -> None:
        if isinstance(crop, str | os.PathLike) and os.path.exists(Path(crop).parent / RECORD):
            margin, trained = read_record(Path(crop).parent).settings.margin, self.settings.margin
            require(margin == trained, f"its margin is {margin}, and the model's is {trained}")

    def run(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logits and evidence of one video's prepared crops, after any adaptation to them."""
        if self.fac is None:
            return self.runtime(frames)
        with self.fac.adapted(torch.from_numpy(frames).permute(0, 3, 1, 2)) as adapted:
            return self.runtime.with_model(adapted)(frames)
