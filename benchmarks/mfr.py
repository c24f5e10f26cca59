"""MFR on a training batch, beside equations 1 to 5 with a full complex FFT.

Usage: ``python -m benchmarks.mfr [--batch N] [--size N] [--threads N]``. It runs on the CPU.
"""

import argparse

import torch
from torch import Tensor

from benchmarks.common import compare, processor
from mmsid.engine.hardware import reuse_freed_memory
from mmsid.models import MFRPreprocessor
from mmsid.ops.masking import random_cells


def with_fft(images: Tensor, mfr: MFRPreprocessor) -> Tensor:
    x, side = images / 255, images.shape[-1]
    offsets = (torch.arange(side) - side // 2).abs()
    is_high = torch.fft.ifftshift(torch.maximum(offsets[:, None], offsets) > mfr.d)
    high = torch.fft.ifft2(torch.fft.fft2(x) * is_high).real
    return high * ~random_cells(len(x), (side, side), mfr.cell_size, mfr.r) + (x - high)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    reuse_freed_memory()  # As the runner does.
    print(f"{processor()}, {args.threads} threads, torch {torch.__version__}")
    images = torch.randint(256, (args.batch, 3, args.size, args.size), dtype=torch.uint8)
    mfr = MFRPreprocessor()
    print(f"From {args.batch} uint8 frames of {args.size}x{args.size} to the input, a frame:")
    contenders = {
        "a complex FFT for each sample": lambda: [with_fft(one, mfr) for one in images.split(1)],
        "a complex FFT of the batch": lambda: with_fft(images, mfr),
        "mmsid": lambda: mfr({"inputs": images}, training=True),
    }
    compare(contenders, items=args.batch)


if __name__ == "__main__":
    main()
