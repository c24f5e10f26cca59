"""Make a face detector from its name."""

from mmsid.errors import blame
from mmsid.faces.detection import Detector
from mmsid.faces.retinaface import RetinaFace
from mmsid.faces.yunet import YuNet

_OURS = {kind.__name__.lower(): kind for kind in (YuNet, RetinaFace)}


def canonical_name(name: str) -> str:
    """One spelling for each of our detectors, with or without the scope and in any letter case."""
    kind = _OURS.get(name.removeprefix("mmsid.").lower())
    return kind.__name__ if kind else name


def build_detector(
    name: str = "YuNet", model: str | None = None, min_score: float = 0.6
) -> Detector:
    """Build one of our detectors without MMEngine, or any other through ``TASK_UTILS``."""
    if kind := _OURS.get(canonical_name(name).lower()):
        return kind(model, min_score)
    from mmsid.registry import TASK_UTILS

    with blame(f"The face detector {name} is neither YuNet nor RetinaFace, and cannot be built"):
        return TASK_UTILS.build(dict(type=name, model=model, min_score=min_score))
