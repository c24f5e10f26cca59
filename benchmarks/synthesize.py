"""``mmsid synthesize`` on a CPU, beside a plain loop over diffusers.

Each contender loads the autoencoder, reads the reals and writes the pairs.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.inputs import Bench, photograph
from benchmarks.table import Row
from benchmarks.timing import Work, best, in_own_process, watched
from mmsid import apis
from mmsid.engine.hardware import has_bf16
from mmsid.io.images import read_image
from mmsid.io.pairs import list_pairs


def _plain(root: Path) -> Work:
    import diffusers

    from mmsid.apis.synthesize import AUTOENCODER
    from tests.plain_round_trip import plain_round_trip

    (out := root / "plain").mkdir()

    def run() -> None:
        autoencoder = diffusers.AutoencoderKL.from_pretrained(AUTOENCODER)
        for path in (root / "reals").iterdir():
            real = Image.open(path).convert("RGB")
            real.save(out / f"real_{path.name}.png")
            fake = plain_round_trip(autoencoder, np.array(real))
            Image.fromarray(fake).save(out / f"{path.name}.png")

    return run


def _ours(root: Path, precision: str) -> Work:
    def run() -> None:
        shutil.rmtree(root / precision, ignore_errors=True)
        apis.synthesize(root / "reals", root / precision, precision=precision, device="cpu")

    return run


def synthesize(bench: Bench) -> Iterator[Row]:
    root, count, side = bench.folder(), bench.count(4, quick=1), bench.count(256, quick=64)
    (root / "reals").mkdir()
    for number in range(count):
        Image.fromarray(photograph(number, side, side)).save(root / f"reals/{number}.jpg")
    ours = {p: in_own_process(_ours, root, p) for p in ("fp32", "bf16")[: 1 + has_bf16("cpu")]}
    times = best(ours | {"reference": in_own_process(_plain, root)}, rounds=1, items=count)
    for precision in ours:
        fakes = [Path(fake) for _, (fake,) in list_pairs(root / precision)]
        most = max(  # We take the tint out of a grey image's fake, and the loop does not.
            np.abs(read_image(fake).astype(int) - read_image(root / "plain" / fake.name)).max()
            for fake in fakes
            if np.ptp(read_image(fake), axis=2).any()
        )
        assert most <= 1 or precision == "bf16", f"The fakes differ by {most} levels."
        work = f"`apis.synthesize` in {precision}, an image of {side}x{side}"
        yield Row(work, times[precision], times["reference"], note=f"within {most} of 255")
    command = ("synthesize", root / "reals", "--out", bench.folder(), "--device", "cpu")
    yield Row(f"`mmsid synthesize`, {count} images of {side}x{side}", **watched(*command))
