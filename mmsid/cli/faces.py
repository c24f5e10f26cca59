"""Write aligned face crops of videos and photographs, as PNG."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mmsid.cli.console import say

if TYPE_CHECKING:
    from mmsid.faces.folder import Summary

_MOST_FAILURES_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("videos", metavar="VIDEOS", help="a folder of videos and photographs, or one file")
    add("--out", metavar="DIR", required=True, help="where to write, or to go on writing")
    add("--frames", type=int, metavar="N", help="frames to take from each video (50)")
    add("--size", type=int, metavar="PIXELS", help="the side of a crop (224)")
    add("--margin", type=float, metavar="SHARE", help="around the face, on each side (0.15)")
    add("--detector", metavar="NAME", help="YuNet (the default), RetinaFace, or a registered type")
    add("--face-model", metavar="FILE", help="the detector's weights (downloaded by default)")
    add("--min-score", type=float, metavar="S", help="the least confidence that is a face (0.6)")
    add("--workers", type=int, metavar="N", help="videos to work on at once (one for each core)")


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from mmsid.faces import extract_folder
    from mmsid.io.face_crops import MANIFEST, Settings

    given = {name: getattr(args, name, None) for name in Settings._fields}
    settings = Settings()._replace(**{k: v for k, v in given.items() if v is not None})
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), speed_estimate_period=300)

    def show(summary: "Summary") -> None:
        if not bar.task_ids:  # Not before, so that a wrong call prints its message alone.
            bar.add_task("Faces", total=summary.videos, completed=summary.done)
            bar.start()
        bar.update(bar.task_ids[0], completed=summary.done)

    try:
        summary = extract_folder(
            args.videos, args.out, settings, args.face_model, args.workers, show
        )
    finally:
        if bar.task_ids:
            bar.stop()
    _report(summary, Path(args.out, MANIFEST))
    return 1 if summary.failed else 0


def _report(summary: "Summary", manifest: Path) -> None:
    for video, reason in sorted(summary.failed.items())[:_MOST_FAILURES_SHOWN]:
        print(f"mmsid: no crops for {video!r}: {reason}", file=sys.stderr)
    if (more := len(summary.failed) - _MOST_FAILURES_SHOWN) > 0:
        print(f"mmsid: no crops for {more} more, which the manifest lists", file=sys.stderr)
    if summary.other_videos:
        say(f"{manifest.parent} also holds {summary.other_videos} videos that are not inputs now.")
    print(
        f"Inputs: {summary.videos} ({len(summary.failed)} failed, {summary.resumed} done earlier, "
        f"{summary.other_files} files of other kinds passed over)\n"
        f"Frames: {summary.frames} ({summary.frames_without_face} without a face)\n"
        f"Crops: {summary.crops}, listed in {str(manifest)!r}"
    )
