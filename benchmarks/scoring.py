"""``mmsid detect`` and ``SIDInferencer``: start-up, whole processes, steady state and scale."""

import csv
import io
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import reference
from benchmarks.inputs import LARGE, PHOTO, SMALL, THUMBNAIL, WEB, Bench
from benchmarks.reference import ON_GPU
from benchmarks.table import Row
from benchmarks.timing import Process, Work, best, in_own_process, mmsid, watched
from mmsid import SIDInferencer
from mmsid.engine.hardware import has_bf16
from tests import plain


def start(bench: Bench) -> Iterator[Row]:
    for command in ("--help", "models"):
        yield Row(f"`mmsid {command}`", best({"": mmsid(command)}, rounds=5)[""], limit=0.3)
    file = next(bench.images(WEB, 1).glob("*/*"))
    yield Row("`mmsid detect photo.jpg`, the first run", **watched("detect", file))
    imports = Process("-c", "import torch, torchvision")
    times = best({"ours": mmsid("detect", file), "reference": imports}, rounds=3)
    yield Row("`mmsid detect photo.jpg`, against importing torch and torchvision", **times)


def reference_process(bench: Bench, folder: Path) -> Process:
    return Process("-m", "benchmarks.reference", "score", bench.safe, folder, bench.best_batch())


def processes(bench: Bench) -> Iterator[Row]:
    for kind, count in ((THUMBNAIL, 1), (SMALL, bench.count(600)), (PHOTO, bench.count(100))):
        folder = bench.images(kind, count)
        ours = mmsid("detect", folder, "--model", bench.safe)
        theirs = reference_process(bench, folder)
        times = best({"ours": ours, "reference": theirs}, rounds=1)
        found = [float(row["score"]) for row in csv.DictReader(ours.lines)]
        difference = np.abs(found - np.array(theirs.lines, float)).max()
        assert difference < 1e-4 or ON_GPU, f"The scores differ by {difference}."
        yield Row(
            f"`mmsid detect` with SAFE, {count} x {kind.name}",
            **times,
            note=f"scores within {difference:.0e}",
        )


def _inferencer(model: str | Path, precision: str, inputs: object) -> Work:
    return partial(SIDInferencer(model, precision=precision), inputs)


def steady(bench: Bench) -> Iterator[Row]:
    """Each model's target is against the reference's SAFE. Sturdy may take twice its time."""
    models = {
        "SAFE": (bench.safe, "fp32", 3 if ON_GPU else 2),
        **({"SAFE in bf16": (bench.safe, "bf16", 3)} if has_bf16() else {}),
        "`safe_lite`": (bench.checkpoint("safe_lite"), "fp32", 6),
        "`sturdy`": ("sturdy", "fp32", 0.5),
    }
    for kind, count in ((SMALL, 200), (LARGE, 100), (PHOTO, 48)):
        count = bench.count(count * (20 if ON_GPU else 1))
        folder = bench.images(kind, count)
        contenders = {
            name: in_own_process(_inferencer, model, precision, folder)
            for name, (model, precision, _) in models.items()
        }
        theirs = in_own_process(reference.scoring, bench.safe, folder, bench.best_batch())
        times = best(contenders | {"reference": theirs}, items=count)
        for name, (*_, target) in models.items():
            work = f"`SIDInferencer` with {name}, a {kind.name} of a folder"
            yield Row(work, times[name], times["reference"], target)


def _plain_call(weights: Path, upload: bytes) -> Work:
    model = reference.network(weights)
    return torch.no_grad()(
        lambda: model(plain.load(io.BytesIO(upload))[None].to(reference.DEVICE)).tolist()
    )


def _repeated(times: int, prepare: partial) -> Work:
    work = prepare()
    return lambda: [work() for _ in range(times)]


def latency(bench: Bench) -> Iterator[Row]:
    """One upload at a time, as a server calls."""
    calls = bench.count(20, quick=1)
    for kind in (THUMBNAIL, PHOTO):
        upload = next(bench.images(kind, 1).glob("*/*")).read_bytes()
        contenders = {
            "ours": partial(_inferencer, bench.safe, "fp32", upload),
            "reference": partial(_plain_call, bench.safe, upload),
        }
        times = best(
            {name: in_own_process(_repeated, calls, call) for name, call in contenders.items()},
            rounds=3,
            items=calls,
        )
        yield Row(f"`SIDInferencer` with SAFE, one {kind.name} a call", **times)


def many(bench: Bench) -> Iterator[Row]:
    """With a crop of 64 pixels, so that what each file costs besides the network shows."""
    model, few = bench.checkpoint("safe_folder", crop=64), bench.count(5000)
    mmsid("detect", bench.images(THUMBNAIL, 1), "--model", model)()
    theirs = in_own_process(
        reference.scoring, bench.safe, bench.images(THUMBNAIL, few), bench.best_batch(64), 64
    )
    each = best({"": theirs}, rounds=1, items=few)[""]
    for count in (bench.count(1000), bench.count(100_000, quick=8)):
        out = os.path.join(bench.folder(), "scores.csv")
        command = ("detect", bench.images(THUMBNAIL, count), "--model", model, "--out", out)
        work = f"`mmsid detect` with SAFE on 64-pixel crops, {count:,} x {THUMBNAIL.name}"
        if count > few:
            yield Row(f"{work} (reference scaled)", **watched(*command), reference=each * count)
        else:  # For its memory.
            yield Row(work, **watched(*command))
    yield Row("The same with `--resume`, when all have rows", **watched(*command, "--resume"))
