"""Record how a face model's training crops were cut, and hold its test crops to that."""

from collections.abc import Mapping
from typing import Any

from mmengine.logging import MMLogger

from mmsid.errors import require, some


def cut_of(dataset: Any) -> dict[str, Any] | None:
    """The ``size`` and ``margin`` of a dataset's crops, if ``mmsid faces`` cut them all alike."""
    cuts = _cuts(dataset)
    return cuts[0] if len(cuts) == 1 else None


def check_cuts(trained: Mapping[str, Any] | None, dataset: Any, logger: MMLogger) -> None:
    """Refuse test crops of another margin than in training, and warn of any other doubt."""
    cuts = _cuts(dataset)
    if not trained:
        if any(cuts):
            logger.warning("The checkpoint does not say what margin its training crops had.")
        return
    size, margin = trained["size"], trained["margin"]
    if None in cuts:
        logger.warning(
            f"Some test crops are not from `mmsid faces`, so their margin may not be the {margin} "
            "that the model was trained on."
        )
    if sizes := sorted({str(cut["size"]) for cut in cuts if cut and cut["size"] != size}):
        logger.warning(f"The model was trained on crops of {size} pixels, not {some(sizes)}.")
    if margins := sorted({str(cut["margin"]) for cut in cuts if cut and cut["margin"] != margin}):
        fault = f"The model was trained on crops with a margin of {margin}, not {some(margins)}."
        require(
            getattr(dataset, "any_margin", False),
            f"{fault} Extract the test videos again with that margin, or pass "
            "--cfg-options test_dataloader.dataset.any_margin=True.",
        )
        logger.warning(fault)


def _cuts(dataset: Any) -> list[dict[str, Any] | None]:
    return getattr(dataset, "metainfo", {}).get("face_cuts", [])
