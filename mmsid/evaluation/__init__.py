"""From predictions to metrics. Only ``SIDMetric`` needs torch, so it is imported on first use."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmsid.evaluation.sid_metric import SIDMetric

__all__ = ["SIDMetric"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mmsid.evaluation import sid_metric

    return getattr(sid_metric, name)
