"""Draw feature bands, local correlation, spectra, MFR and Grad-CAM, of files or data sets."""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any

from mmsid.cli.console import name_broken, show
from mmsid.cli.shared import add_shared, arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a file, or a data set's folder or manifest")
    add("--model", metavar="NAME_OR_FILE", help="also draw this model's Grad-CAM (none)")
    add("--out", metavar="DIR", help="where to write (work_dirs/explain)")
    add = parser.add_argument_group("for a file").add_argument
    add("--window", type=int, metavar="W", help="the side of the local correlation's window (2)")
    add("--mask-ratio", type=float, metavar="R", help="MFR's r (the model's, or 0.1)")
    add = parser.add_argument_group("for a data set").add_argument
    add("--limit", type=int, metavar="N", help="images of each class, spread evenly (200)")
    add("--split", metavar="NAME", help="read only train, val or test (all)")
    add_shared(parser.add_argument_group("with a model"), "--device", "--face-model", "--aligned")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.explain import explain

    with arguments(args) as given:
        result = explain(**given)
    show(_lines(result))
    return name_broken(result["broken"])


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    from mmsid.apis.drawing import describe, describe_overlap
    from mmsid.io.inputs import is_video

    for file in result["files"]:
        score = f": score {file['score']:.3f}" if "score" in file else ""
        frame = f" in frame {file['frame']}" if "frame" in file and is_video(file["path"]) else ""
        yield from (f"{file['path']}{score}{frame}", f"  {file['figure']}")
    for data in result["data_sets"]:
        yield f"{data['path']}: {describe(data['classes'])} (--limit {result['limit']})"
        yield f"  {data['figure'] or 'no figure, as no image could be used'}"
    for pair in result["overlaps"]:
        yield " against ".join(pair["paths"])
        yield from (f"  {describe_overlap(pair['overlap'])}", f"  {pair['figure']}")
