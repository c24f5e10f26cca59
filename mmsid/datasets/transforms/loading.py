"""The transform that starts a pipeline."""

from typing import Any

from mmcv.transforms import BaseTransform

from mmsid.io.decoded import read_once
from mmsid.registry import TRANSFORMS


@TRANSFORMS.register_module()
class LoadImage(BaseTransform):
    """Decode a file to **RGB** uint8 with :func:`mmsid.io.images.read_image`.

    Required keys: ``img_path``. Added keys: ``img``, ``img_shape``, ``ori_shape``.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        results["img"] = read_once(results["img_path"])
        results["img_shape"] = results["ori_shape"] = results["img"].shape[:2]
        return results

    def __repr__(self) -> str:
        return "LoadImage()"
