"""Score images, folders and face videos."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from mmsid.cli.console import say
from mmsid.cli.shared import MODEL, add_shared, given
from mmsid.errors import require

_FEW = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files and folders, or - to read a file's path a line",
    )
    add("--model", metavar="NAME_OR_FILE", help=MODEL)
    add("--out", type=Path, metavar="FILE", help="write a .csv or .jsonl file")
    add("--resume", action="store_true", help="go on with --out, past the rows that it has")
    add_shared(parser, "--overwrite")
    add("--format", choices=("table", "csv", "jsonl"), help="of standard output (table or csv)")
    add("--threshold", type=float, metavar="T", help="call scores over T fake, and the rest real")
    add("--grid", type=int, metavar="N", help="take the mean of up to N by N crops (1: the middle)")
    add("--heatmaps", metavar="DIR", help="draw where each input's evidence lies")
    add("--precision", choices=("fp32", "bf16"), help="of the network (fp32)")
    add_shared(parser, "--device", "--workers")
    faces = parser.add_argument_group("with a face model")
    add_shared(faces, "--face-model", "--aligned", "--no-adapt")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.detect import ERROR, check_output, detect
    from mmsid.apis.inferencer import SIDInferencer
    from mmsid.cli.rows import showing
    from mmsid.io.inputs import Inputs

    leads = os.environ.get("RANK", "0") == "0" or "TORCHELASTIC_RUN_ID" not in os.environ
    named = args.paths or (["-"] if not sys.stdin.isatty() else [])
    require(named, "Name the files or folders to score.")
    if leads:
        require(
            any(path == "-" or os.path.lexists(path) for path in named),
            f"There is no file or folder {named[0]}.",
        )
        check_output(args.out, args.resume, args.overwrite)
    if args.precision != "bf16" and _are_a_few_images(named):
        args.device = args.device or "cpu"
    names = ("model", "device", "precision", "threshold", "grid", "heatmaps", "workers")
    inferencer = SIDInferencer(
        **given(args, *names, "face_model", "aligned", "adapt"),
        say=say if leads else lambda message: None,
    )
    inputs = Inputs(named, args.heatmaps, _standard_input())
    format = args.format or (None if args.out else "table" if sys.stdout.isatty() else "csv")
    piped = "-" in named
    with showing(format, None if piped or not leads else Inputs(named, args.heatmaps)) as show:
        counts = detect(inferencer, inputs, show, args.out, args.resume, args.overwrite, piped)
    if leads:
        tally = [f"{name}: {counts[name]:,}" for name in ("fake", "unsure", "real", ERROR)]
        say(f"{', '.join(tally)}; files of other kinds passed over: {inputs.other_files:,}")
    return 1 if counts[ERROR] else 0


def _are_a_few_images(paths: list[str]) -> bool:
    """A CPU has scored them before PyTorch could have started a GPU."""
    from mmsid.io.inputs import is_video

    return len(paths) <= _FEW and all(os.path.isfile(path) and not is_video(path) for path in paths)


def _standard_input() -> Iterator[str]:
    # A reader of our own: Python aborts at exit if a thread still waits on sys.stdin's.
    with open(
        sys.stdin.fileno(), encoding="utf-8-sig", errors="surrogateescape", closefd=False
    ) as lines:
        yield from (line.rstrip("\n") for line in lines if line.strip())
