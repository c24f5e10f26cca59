"""`mmsid synthesize` in fp32 and bf16, beside a plain loop over diffusers.

Usage: ``python -m benchmarks.synthesize [--autoencoder NAME] [--images N] [--size PIXELS]
[--device D] [--threads N] [--rounds N]``. Each contender loads the autoencoder, reads the reals
and writes the pairs. It exits with 1 if our fp32 fakes are over one level from the loop's.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import diffusers
import numpy as np
import torch
from PIL import Image

from benchmarks.common import compare, in_own_process, processor
from mmsid.apis.synthesize import AUTOENCODER, synthesize
from mmsid.engine.hardware import has_bf16
from mmsid.io.images import read_image
from mmsid.io.pairs import list_pairs
from tests.pictures import fill, picture
from tests.plain_round_trip import plain_round_trip


def plain_loop(root: Path, args: argparse.Namespace) -> Callable[[], None]:
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.allow_tf32 = False  # As ours, so that the pixels can be compared.
    (out := root / "plain").mkdir()

    def run() -> None:
        autoencoder = diffusers.AutoencoderKL.from_pretrained(args.autoencoder).to(args.device)
        for path in (root / "reals").iterdir():
            real = Image.open(path).convert("RGB")
            real.save(out / f"real_{path.name}.png")
            fake = plain_round_trip(autoencoder, np.array(real))
            Image.fromarray(fake).save(out / f"{path.name}.png")

    return run


def ours(root: Path, args: argparse.Namespace, precision: str) -> Callable[[], None]:
    torch.set_num_threads(args.threads)
    options = {"autoencoders": args.autoencoder, "size": args.size, "device": args.device}

    def run() -> None:
        shutil.rmtree(root / precision, ignore_errors=True)
        synthesize(root / "reals", root / precision, precision=precision, **options)

    return run


def differences(root: Path, precision: str) -> np.ndarray:
    """How many levels each value of our fakes is from the loop's."""
    fakes = [Path(fake) for _, (fake,) in list_pairs(root / precision)]
    return np.abs([read_image(f).astype(int) - read_image(root / "plain" / f.name) for f in fakes])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autoencoder", default=AUTOENCODER)
    parser.add_argument("--images", type=int, default=4)
    parser.add_argument("--size", type=int, default=256, help="a multiple of 16")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    precisions = ["fp32", "bf16"] if has_bf16(args.device) else ["fp32"]
    print(f"{processor()}, PyTorch {torch.__version__}, diffusers {diffusers.__version__}")
    print(f"An image of {args.size}x{args.size} on {args.device}, with {args.threads} threads:")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        fill(root / "reals", range(args.images), ".jpg", lambda n: picture(n, args.size, args.size))
        contenders = {"plain diffusers": in_own_process(plain_loop, root, args)}
        contenders |= {f"mmsid, {p}": in_own_process(ours, root, args, p) for p in precisions}
        compare(contenders, args.rounds, args.images)
        found = {precision: differences(root, precision) for precision in precisions}
    for precision, levels in found.items():
        print(f"{precision} is {levels.mean():.3f} levels from the loop, at most {levels.max()}.")
    return int(found["fp32"].max() > 1)


if __name__ == "__main__":
    sys.exit(main())
