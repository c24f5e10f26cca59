"""From predictions to metrics."""

from mmsid.evaluation.sid_metric import SIDMetric

__all__ = ["SIDMetric"]
