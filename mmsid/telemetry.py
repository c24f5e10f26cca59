"""Keep libraries from reporting on our users."""

import os
from types import ModuleType


def import_onnxruntime() -> ModuleType:
    """Import ONNX Runtime with its telemetry off. Its official builds report to their maker."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # In case other code imported it first.
    return onnxruntime
