"""From predictions to metrics. Only ``SIDMetric`` needs torch, so it is imported on first use."""

from typing import TYPE_CHECKING

from mmsid.lazy import on_first_use

if TYPE_CHECKING:
    from mmsid.evaluation.sid_metric import SIDMetric

__all__ = ["SIDMetric"]
__getattr__ = on_first_use(__name__, {"SIDMetric": "sid_metric"})
