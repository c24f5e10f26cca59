"""Sturdy, SAFE and safe_lite in steady state, beside the reference's SAFE.

Usage: ``python -m benchmarks.models``. Sturdy has its shipped weights, and the others seeded ones.
"""

import os
import tempfile
from pathlib import Path

import torch

from benchmarks.common import compare, hardware, in_own_process
from benchmarks.detect import BATCHES, KINDS, MORE_FILES, ours, reference, write_images
from tests import plain


def write_lite(safe: Path) -> Path:
    from mmsid import get_model
    from mmsid.apis import load_config
    from mmsid.engine.checkpoint import describe

    model, path = get_model(safe), safe.with_name("lite.pth")
    model.data_preprocessor.enlarge = False
    meta = describe(model, load_config("safe_lite"))
    torch.save({"meta": meta, "state_dict": model.state_dict()}, path)
    return path


def main() -> None:
    from mmsid.engine.hardware import has_bf16

    print(hardware())
    with tempfile.TemporaryDirectory() as name:
        root, os.environ["MMSID_CACHE"] = Path(name), name
        torch.save({"model": plain.seed_weights(plain.safe()).state_dict()}, safe := root / "s.pth")
        models = {"SAFE": safe, "safe_lite": write_lite(safe), "sturdy": "sturdy"}
        for kind, (*form, count) in KINDS.items():
            count = count * MORE_FILES // 2
            folder = write_images(root, *form, count)
            contenders = {
                f"reference, batch {n}": in_own_process(reference, safe, folder, n) for n in BATCHES
            }
            for title, model in models.items():
                contenders[title] = in_own_process(ours, model, folder, "fp32")
            if has_bf16():
                contenders["sturdy, bf16"] = in_own_process(ours, "sturdy", folder, "bf16")
            print(f"In steady state on {count} files of {kind}, a file:")
            compare(contenders, rounds=2, items=count)


if __name__ == "__main__":
    main()
