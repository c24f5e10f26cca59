"""ACMF's forgery attention consistency: adapt a detector to one video. It needs no runner."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
import torch.nn.functional as F
from mmengine.model import BaseModel
from torch import Tensor, nn

from mmsid.engine import attention
from mmsid.engine.references import STEPS, Reference, seeded
from mmsid.errors import blame, require
from mmsid.ops.attention import consistency_backward, enlarge
from mmsid.ops.splitting import input_of, starting_at

_BETAS = (0.9, 0.95)
_FLOOD = 0.04


@dataclass(frozen=True)
class _Frames:
    """Prepared frames and, where only the last layers adapt, what the layer is given for them."""

    inputs: Tensor
    features: Tensor | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, part: slice) -> "_Frames":
        return _Frames(self.inputs[part], None if self.features is None else self.features[part])


@dataclass(frozen=True)
class _Step:
    """The map to move towards and, in the released mode, a labelled batch."""

    target: Tensor
    frames: _Frames | None = None
    labels: Tensor | None = None


@torch.no_grad()
def _scale_head(model: nn.Module, factor: float) -> None:
    if factor != 1:
        for parameter in model.get_submodule("head.fc").parameters():
            parameter.mul_(factor)


def _take_over(twin: nn.Module, primed: nn.Module) -> None:
    """Copy what a pass in training mode leaves: the gradients, and the norms' statistics."""
    for own, theirs in zip(twin.parameters(), primed.parameters(), strict=True):
        own.grad = None if theirs.grad is None else theirs.grad.clone()
    for buffer, moved in zip(twin.buffers(), primed.buffers(), strict=True):
        buffer.copy_(moved)


class FAC:
    """Adapts a copy of a trained ``ImageClassifier`` to each video, so the original never changes.

    Example:
        >>> fac = FAC.paper(model, stored_attention(checkpoint.content)["backbone.conv3"])
        >>> with fac.adapted(frames) as adapted, torch.no_grad():
        ...     samples = adapted.test_step({"inputs": frames})

    Build it with :meth:`released` or :meth:`paper`, which pass these options on.

    Args:
        model: With its trained weights, and outside any DDP wrapper.
        layer: Where Grad-CAM looks.
        lr: The rate of each video's fresh AdamW.
        last_layers: Whether to adapt only ``layer`` and what follows it, on cached features.
        chunk_size: How many of a video's frames hold a graph of the whole network at a time.
            One chunk may be as large as a training batch, which needs that memory anyway.
        temperature: What calibration has divided the head by. Adaptation runs without it.
        channels_last: Whether the released mode takes faster kernels. The maths is the same, but
            the steps magnify their other rounding.
    """

    def __init__(
        self,
        model: nn.Module,
        layer: str = attention.LAYER,
        lr: float = 1e-3,
        last_layers: bool = False,
        chunk_size: int = attention.CHUNK_SIZE,
        temperature: float = 1.0,
        channels_last: bool = False,
    ) -> None:
        attention.find_layer(model, layer)
        self.model, self.layer, self.lr = model, layer, lr
        self.last_layers, self.chunk_size, self.temperature = last_layers, chunk_size, temperature
        self._steps: list[_Step] = []
        self._primed: nn.Module | None = None  # After the first step's labelled batch.
        self.channels_last, self._channels_first = channels_last, False

    @classmethod
    def released(cls, model: nn.Module, references: Sequence[Reference], **options: Any) -> Self:
        """As the authors' code: a step for each batch, on its mean map and its cross entropy."""
        self = cls(model, **options)
        self._channels_first = not (self.last_layers or self.channels_last)  # As the authors' is.
        with attention.full_precision(model), seeded(1, next(model.parameters()).device):
            twin = self._twin()
            for frames, labels in references:
                target = attention.reference_attention(
                    twin, frames.contiguous(), self.layer, self.chunk_size
                )
                prepared = self._prepare(twin, frames)
                self._steps.append(_Step(target, prepared, labels.to(target.device, copy=True)))
            if self._steps:  # That batch meets the trained weights, whichever the video.
                _scale_head(twin, self.temperature)
                self._learn(twin, self._steps[0])
                self._primed = twin
        return self

    @classmethod
    def paper(cls, model: nn.Module, target: Tensor, steps: int = STEPS, **options: Any) -> Self:
        """As the paper's Algorithm 1: ``steps`` steps towards one stored map, and nothing else."""
        self = cls(model, **options)
        self._steps = [_Step(target)] * steps
        return self

    @contextmanager
    def adapted(self, frames: Tensor) -> Iterator[BaseModel]:
        """Give a model in evaluation mode that is adapted to these uint8 frames, to score them.

        With ``last_layers`` it starts from their cached features, so give it no other frames.
        """
        require(len(frames), "FAC needs a frame to adapt on.")
        device = next(self.model.parameters()).device
        with attention.full_precision(self.model), seeded(0, device):  # Dropout repeats.
            twin = self._twin()
            video = self._prepare(twin, frames)
            _scale_head(twin, self.temperature)
            self._adapt(twin, video)
            _scale_head(twin, 1 / self.temperature)
        if self._channels_first:  # Scoring magnifies nothing.
            twin.to(memory_format=torch.channels_last)
        with self._reusing(twin, video):
            yield twin

    def _twin(self) -> nn.Module:
        twin: Any = attention.private_copy(self.model)
        return twin.to(memory_format=torch.contiguous_format) if self._channels_first else twin

    def _adapt(self, twin: nn.Module, video: _Frames) -> None:
        optimizer = torch.optim.AdamW(twin.parameters(), self.lr, _BETAS, fused=True)
        chunks = self._chunks(video)

        def attend(chunk: _Frames) -> Tensor:
            with self._reusing(twin, chunk):
                return attention.attention_maps(twin, self.layer, chunk.inputs)

        for number, step in enumerate(self._steps):
            # First, since the norms' statistics that it moves are those that Grad-CAM uses.
            if number == 0 and self._primed is not None:
                _take_over(twin, self._primed)
            else:
                self._learn(twin, step)
            target = enlarge(step.target.to(video.inputs)[None], video.inputs.shape[-2:])[0]
            consistency_backward(attend, chunks, target)
            optimizer.step()
            optimizer.zero_grad()

    def _learn(self, twin: nn.Module, step: _Step) -> None:
        """Add the gradient of a step's labelled batch, if it has one."""
        if step.frames is not None and step.labels is not None:
            with self._reusing(twin, step.frames):
                logits = attention.two_logits(twin.train(), step.frames.inputs)
            ((F.cross_entropy(logits, step.labels) - _FLOOD).abs() + _FLOOD).backward()
            twin.eval()

    def _chunks(self, video: _Frames) -> list[_Frames]:
        """The last chunk alone runs once, so it is as large as memory has to allow anyway."""
        if self.last_layers:
            return [video]
        held = max([self.chunk_size, *(len(step.frames or ()) for step in self._steps)])
        rest, size = video[:-held], self.chunk_size
        return [*(rest[start : start + size] for start in range(0, len(rest), size)), video[-held:]]

    def _prepare(self, twin: nn.Module, frames: Tensor) -> _Frames:
        inputs = attention.prepare(twin, frames)
        if not self.last_layers:
            return _Frames(inputs.contiguous() if self._channels_first else inputs)
        trunk = partial(input_of, *self._cut(twin))
        prepared = _Frames(
            inputs, torch.cat([trunk(part) for part in inputs.split(self.chunk_size)])
        )
        advice = f"last_layers needs a layer that no path goes round, and {self.layer} is not one"
        pair = prepared[:2]
        with blame(advice), torch.no_grad(), self._reusing(twin, pair):
            require(len(attention.two_logits(twin, pair.inputs)) == len(pair), f"{advice}.")
        return prepared

    def _reusing(self, twin: nn.Module, frames: _Frames) -> AbstractContextManager[None]:
        if frames.features is None:
            return nullcontext()
        return starting_at(*self._cut(twin), frames.features)

    def _cut(self, twin: nn.Module) -> tuple[nn.Module, nn.Module]:
        return twin.get_submodule(self.layer), twin.get_submodule("backbone")
