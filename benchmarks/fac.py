"""ACMF: adapting to one video and scoring it, and MFR on a training batch."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from benchmarks.inputs import Bench
from benchmarks.reference import DEVICE, ON_GPU
from benchmarks.table import Row
from benchmarks.timing import Work, best, in_own_process
from mmsid import get_model
from mmsid.engine.hardware import reuse_freed_memory
from mmsid.ops.masking import random_cells
from tests import plain

_WAYS: dict[str, tuple[dict[str, Any] | None, float | None]] = {
    "`released`": ({}, 3 if ON_GPU else 2),
    "`released`, `channels_last=True`": ({"channels_last": True}, 3 if ON_GPU else 2),
    "`released`, `last_layers=True`": ({"last_layers": True}, 15),
    "`paper`, which does less than the reference": (None, None),
}


def save_xception(bench: Bench) -> str:
    """Seeded weights, as ACMF's authors save theirs."""
    torch.save(plain.seed_weights(plain.xception()).state_dict(), path := bench.root / "acmf.pth")
    return str(path)


def _frames(count: int, side: int = 224) -> Tensor:
    return torch.randint(256, (count, 3, side, side), dtype=torch.uint8)


def _adapting(weights: str, frames: int, batch: int, side: int) -> Work:
    """Both sides share a process, and so both gain from the runner's keeping of freed memory."""
    from mmsid.engine import FAC
    from mmsid.engine.attention import reference_attention
    from mmsid.engine.references import STEPS, Reference

    reuse_freed_memory()
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    video, labels = _frames(frames, side), torch.arange(batch) % 2
    references = [Reference(_frames(batch, side), labels) for _ in range(STEPS)]
    trained, model = plain.seed_weights(plain.xception()).to(DEVICE), get_model(weights).to(DEVICE)

    def theirs() -> float:
        batches = [(x.to(DEVICE) / 255, y.to(DEVICE)) for x, y in references]
        return plain.adapt_and_score(trained, video.to(DEVICE) / 255, batches).diff().item()

    def ours(options: dict[str, Any] | None) -> Work:
        if options is None:
            adapter = FAC.paper(model, reference_attention(model, references[0].frames))
        else:
            adapter = FAC.released(model, references, **options)

        def run() -> float:
            with torch.no_grad(), adapter.adapted(video) as adapted:
                return sum(sample.pred_logit for sample in adapted.test_step({"inputs": video}))

        return run

    contenders = {"reference": theirs} | {way: ours(options) for way, (options, _) in _WAYS.items()}
    return lambda: best(contenders, rounds=3 if ON_GPU else 1)


def fac(bench: Bench) -> Iterator[Row]:
    """A GPU takes the paper's sizes, at which the reference needs 11 GB."""
    frames, batch = (bench.count(count * (1 + ON_GPU), quick=2) for count in (25, 15))
    times = in_own_process(_adapting, save_xception(bench), frames, batch, bench.count(224, 72))()
    for way, (_, target) in _WAYS.items():
        work = f"FAC {way}, each further video of {frames} frames"
        yield Row(work, times[way], times["reference"], target)


def _masking(count: int) -> Work:
    from mmsid.models import MFRPreprocessor

    reuse_freed_memory()
    torch.set_num_threads(1)
    images, ours = _frames(count), MFRPreprocessor()

    def with_fft(image: Tensor) -> Tensor:
        """Equations 1 to 5 of the paper."""
        x, side = image / 255, image.shape[-1]
        offsets = (torch.arange(side) - side // 2).abs()
        is_high = torch.fft.ifftshift(torch.maximum(offsets[:, None], offsets) > ours.d)
        high = torch.fft.ifft2(torch.fft.fft2(x) * is_high).real
        return high * ~random_cells(len(x), (side, side), ours.cell_size, ours.r) + (x - high)

    contenders = {
        "reference": lambda: [with_fft(image) for image in images.split(1)],
        "ours": lambda: ours({"inputs": images}, training=True),
    }
    return lambda: best(contenders, rounds=5, items=count)


def mfr(bench: Bench) -> Iterator[Row]:
    yield Row("MFR, a frame, against a complex FFT", **in_own_process(_masking, bench.count(64))())
