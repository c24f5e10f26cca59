"""Draw feature bands, local correlation, spectra, MFR and Grad-CAM, of files or data sets."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

from mmsid.visualization.text import printable

_OPTIONS = ("model", "out", "limit", "split", "window", "mask_ratio")
_MODEL_OPTIONS = ("device", "face_model", "aligned")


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
    add = parser.add_argument_group("with a model").add_argument
    add("--device", metavar="D", help="cpu, cuda or cuda:N (a GPU where there is one)")
    add("--face-model", metavar="FILE", help="the face detector's weights (downloaded by default)")
    add("--aligned", action="store_true", help="the inputs are aligned face crops already")


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from mmsid.apis.explain import explain

    given = {name: vars(args)[name] for name in (*_OPTIONS, *_MODEL_OPTIONS)}
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading", total=None)
        result = explain(
            args.paths,
            **{name: value for name, value in given.items() if value is not None},
            say=_say,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    for line in _lines(result):
        _print(line, sys.stdout)
    for file in result["broken"]:
        _say(f"{file['path']}: {file['error']}")
    if result["broken"]:
        _say(f"Files that could not be used: {len(result['broken']):,}")
    return 1 if result["broken"] else 0


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    from mmsid.apis.explain import describe, describe_overlap

    for file in result["files"]:
        score = f": score {file['score']:.3f}" if "score" in file else ""
        yield from (f"{file['path']}{score}", f"  {file['figure']}")
    for data in result["data_sets"]:
        yield f"{data['path']}: {describe(data['classes'])} (--limit {result['limit']})"
        yield f"  {data['figure'] or 'no figure, as no image could be used'}"
    for pair in result["overlaps"]:
        yield " against ".join(pair["paths"])
        yield from (f"  {describe_overlap(pair['overlap'])}", f"  {pair['figure']}")


def _say(message: str) -> None:
    _print(f"mmsid: {message}", sys.stderr)


def _print(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)
