"""Export a model as one ONNX graph, and check the graph against PyTorch."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

import mmsid
from mmsid.errors import InputError, require
from mmsid.io.predictions import sigmoid
from mmsid.scoring.card import Card, Step
from mmsid.scoring.network import Network
from mmsid.scoring.onnx_runtime import CARD_KEY, OnnxRuntime
from mmsid.scoring.restore import Restored
from mmsid.telemetry import import_onnxruntime

_OPSET = 18
_TOLERANCE = 1e-4


class _Graph(nn.Module):
    def __init__(self, model: nn.Module, crops: tuple[Step, ...]) -> None:
        super().__init__()
        self.network, self.crops = Network(model), crops

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        for crop in self.crops:
            for dim, want in enumerate(crop.size, 1):
                images = _middle(images, dim, want, crop.padding)
        logits, evidence = self.network(images)
        return logits.sigmoid(), logits, evidence


def _middle(images: Tensor, dim: int, want: int, padding: str) -> Tensor:
    """:func:`mmsid.ops.crop.center_crop` along one dimension, for a size that is not yet known."""
    have = torch.scalar_tensor(images.shape[dim], dtype=torch.float32)
    half = (have - want) / 2
    index = torch.where(half >= 0, half.round(), half.ceil()) + torch.arange(want)
    if padding == "mirror":
        index = index - (index / (2 * have)).floor() * 2 * have
        return images.index_select(dim, torch.minimum(index, 2 * have - 1 - index).long())
    # One black line to pick from. Masking the pixels would take a tenth of a small model's time.
    images = torch.cat([images, torch.zeros_like(images.narrow(dim, 0, 1))], dim)
    return images.index_select(dim, torch.where((index >= 0) & (index < have), index, have).long())


def export_graph(restored: Restored, name: str) -> tuple[bytes, float]:
    """Return the graph, and the largest difference of its scores from PyTorch's.

    No ONNX operator resizes as Pillow does, so a graph starts after the pipeline's last resize.
    """
    import_onnxruntime()
    model, card = restored.model, restored.card
    start = max((i + 1 for i, step in enumerate(card.steps) if step.interpolation), default=0)
    fixed = card.steps[start - 1].size if start else None
    dims = {0: "batch"} if fixed else {0: "batch", 1: "height", 2: "width"}
    height, width = fixed or (card.size[0] + 7, card.size[1] + 12)
    try:
        with _quiet():
            program = torch.onnx.export(
                _Graph(model, card.steps[start:]).eval(),
                (torch.zeros(2, height, width, 3, dtype=torch.uint8),),
                input_names=["images"],
                output_names=["score", "logit", "evidence"],
                dynamic_shapes=(dims,),
                opset_version=_OPSET,
                verbose=False,
            )
            assert program is not None
            proto = program.model_proto
        _describe(proto, card, name)
        runtime = OnnxRuntime(graph := proto.SerializeToString())
        difference = _difference(runtime, model, card, fixed)
    except Exception as error:  # The exporter and the runtime raise their own kinds.
        first_line = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"{name} cannot be exported to ONNX: {first_line}") from error
    require(
        difference <= _TOLERANCE,
        f"{name} cannot be exported: the graph's scores differ from PyTorch's by {difference:.1e}.",
    )
    return graph, difference


def _describe(proto: onnx.ModelProto, card: Card, name: str) -> None:
    # The exporter notes a stack trace on each node, with the paths of this machine.
    graph = proto.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]
        part.doc_string = ""
    fake_above, real_up_to = card.thresholds
    onnx.helper.set_model_props(
        proto,
        {
            "model": name,
            "task": card.task,
            "fake_logit_threshold": repr(fake_above),
            "real_logit_threshold": "none" if real_up_to is None else repr(real_up_to),
            "mmsid_version": mmsid.__version__,
            CARD_KEY: card.to_json(),
        },
    )


def _difference(
    runtime: OnnxRuntime, model: Any, card: Card, fixed: tuple[int, int] | None
) -> float:
    """Compare on faint noise, at sizes that the crop rounds each way and pads.

    A saturated score would hide a wrong logit, so a logit's relative error counts too.
    """
    rng, (height, width), largest = np.random.default_rng(0), card.size, 0.0
    sizes = [fixed] if fixed else [(height + 5, width + 43), (height * 3 // 4 + 1, width + 2)]
    for count, size in enumerate(sizes, 1):
        images = rng.integers(120, 128, (count, *size, 3), np.uint8)
        crops = torch.from_numpy(np.stack([card.prepare(image)[0] for image in images]))
        with torch.no_grad():
            samples = model.test_step({"inputs": crops.permute(0, 3, 1, 2)})
        scores, logits = runtime.session.run(["score", "logit"], {"images": images})
        for sample, score, logit in zip(samples, scores, logits, strict=True):
            relative = abs(logit - sample.pred_logit) / (4 + abs(sample.pred_logit))
            largest = np.max([largest, abs(score - sigmoid(sample.pred_logit)), relative])
    return float(largest)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter logs, warns and prints of matters that no user can act on."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)
