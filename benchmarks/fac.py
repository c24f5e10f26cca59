"""Adapting to one video and scoring it, beside the reference.

Usage: ``python -m benchmarks.fac [--frames N] [--references N] [--size N] [--threads N]``.
It uses a GPU where there is one. The paper's sizes are ``--frames 50 --references 30``, where
the reference takes minutes and 11 GB.
"""

import argparse
import time
from collections.abc import Callable

import torch
from mmengine.registry import MODELS, DefaultScope
from torch import Tensor, nn

from benchmarks.common import compare, hardware
from mmsid.compat import skip_broken_multimodal
from mmsid.engine import FAC
from mmsid.engine.attention import reference_attention
from mmsid.engine.hardware import reuse_freed_memory
from mmsid.engine.references import STEPS, Reference
from tests import plain

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def our_model(reference: nn.Module) -> nn.Module:
    skip_broken_multimodal()
    config = dict(
        type="ImageClassifier",
        data_preprocessor=dict(type="mmsid.MFRPreprocessor"),
        backbone=dict(type="mmsid.Xception"),
        head=dict(type="mmsid.SIDHead", in_channels=2048),
    )
    with DefaultScope.overwrite_default_scope("mmpretrain"):
        model = MODELS.build(config)
    model.backbone.load_state_dict(reference.state_dict(), strict=False)
    model.head.fc.load_state_dict(reference.fc.state_dict())
    return model.to(DEVICE).eval()


def scoring(fac: FAC, video: Tensor) -> Callable[[], float]:
    def run() -> float:
        with torch.no_grad(), fac.adapted(video) as adapted:
            return sum(s.pred_logit for s in adapted.test_step({"inputs": video})) / len(video)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=25, help="in the video")
    parser.add_argument("--references", type=int, default=15, help="training frames a step")
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.allow_tf32 = False
    reuse_freed_memory()  # As the runner does. The reference gains from it too.
    torch.manual_seed(0)
    print(f"{hardware()}, {args.threads} threads, torch {torch.__version__}")

    def frames(count: int) -> Tensor:
        return torch.randint(256, (count, 3, args.size, args.size), dtype=torch.uint8)

    video, labels = frames(args.frames), torch.arange(args.references) % 2
    references = [Reference(frames(args.references), labels) for _ in range(STEPS)]
    trained = plain.seed_weights(plain.xception()).to(DEVICE)
    model = our_model(trained)

    def reference() -> float:
        batches = [(x.to(DEVICE) / 255, y.to(DEVICE)) for x, y in references]
        return plain.adapt_and_score(trained, video.to(DEVICE) / 255, batches).diff().item()

    start = time.perf_counter()
    released = FAC.released(model, references)
    print(f"The reference maps, once a test run: {time.perf_counter() - start:.1f} s")
    stored = reference_attention(model, references[0].frames)
    print(
        f"A video of {args.frames} frames of {args.size}x{args.size}, "
        f"with {STEPS} steps on {args.references} training frames:"
    )
    contenders = {
        "reference": reference,
        "released": scoring(released, video),
        "released, channels last": scoring(
            FAC.released(model, references, channels_last=True), video
        ),
        "released, last layers": scoring(FAC.released(model, references, last_layers=True), video),
        "paper": scoring(FAC.paper(model, stored), video),
        "paper, last layers": scoring(FAC.paper(model, stored, last_layers=True), video),
    }
    compare(
        contenders, args.rounds, clock=time.process_time if args.cpu_time else time.perf_counter
    )


if __name__ == "__main__":
    main()
