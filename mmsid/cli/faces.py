"""Write aligned face crops of videos and photographs, as PNG."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mmsid.cli.console import FAILURES_SHOWN, progress_bar, say
from mmsid.cli.shared import add_shared, given

if TYPE_CHECKING:
    from mmsid.faces.folder import Summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("videos", metavar="VIDEOS", help="a folder of videos and photographs, or one file")
    add("--out", metavar="DIR", required=True, help="where to write, or to go on writing")
    add("--frames", type=int, metavar="N", help="frames to take from each video (50)")
    add("--size", type=int, metavar="PIXELS", help="the side of a crop (224)")
    add("--margin", type=float, metavar="SHARE", help="around the face, on each side (0.15)")
    add("--detector", metavar="NAME", help="YuNet (the default), RetinaFace, or a registered type")
    add_shared(parser, "--face-model")
    add("--min-score", type=float, metavar="S", help="the least confidence that is a face (0.6)")
    add("--workers", type=int, metavar="N", help="videos to work on at once (one for each core)")


def run(args: argparse.Namespace) -> int:
    from mmsid.faces import extract_folder
    from mmsid.io.face_crops import MANIFEST, Settings

    settings = Settings(**given(args, *Settings._fields))
    with progress_bar("Faces") as bar:
        summary = extract_folder(
            args.videos,
            args.out,
            settings,
            args.face_model,
            args.workers,
            lambda so_far: bar(so_far.done, so_far.videos),
        )
    _report(summary, Path(args.out, MANIFEST))
    return 1 if summary.failed else 0


def _report(summary: "Summary", manifest: Path) -> None:
    for video, reason in sorted(summary.failed.items())[:FAILURES_SHOWN]:
        say(f"no crops for {video!r}: {reason}")
    if (more := len(summary.failed) - FAILURES_SHOWN) > 0:
        say(f"no crops for {more} more, which the manifest lists")
    if summary.other_videos:
        say(f"{manifest.parent} also holds {summary.other_videos} videos that are not inputs now.")
    print(
        f"Inputs: {summary.videos} ({len(summary.failed)} failed, {summary.resumed} done earlier, "
        f"{summary.other_files} files of other kinds passed over)\n"
        f"Frames: {summary.frames} ({summary.frames_without_face} without a face)\n"
        f"Crops: {summary.crops}, listed in {str(manifest)!r}"
    )
