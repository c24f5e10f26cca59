"""Measure a model under JPEG, blur, rescaling and other perturbations."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmsid.cli.console import aligned, name_broken, say, show
from mmsid.cli.shared import add_shared, arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", default="work_dirs/stress", metavar="DIR", help="where to write (%(default)s)")
    add(
        "--sweeps",
        type=lambda names: names.replace(",", " ").split(),
        metavar="A,B",
        help="of jpeg, webp, blur, rescale, noise, sharpness, brightness, colour and mask (all)",
    )
    add("--limit", type=int, metavar="N", help="use at most N images or videos, half of them real")
    add("--seed", type=int, metavar="N", help="of the noise and the masks (0)")
    add_shared(parser, "model", "data", "--device", "--workers")
    faces = parser.add_argument_group("with a face model")
    add_shared(faces, "--no-adapt", "--compression")
    faces.add_argument("--frames", type=int, metavar="N", help="the most frames of a face (50)")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.stress import report_in, stress

    with arguments(args) as given:
        result = stress(**given)
    adaptation = f"; adaptation: {result['adaptation']}" if "adaptation" in result else ""
    heading = f"{result['real']:,} real and {result['fake']:,} fake {result['unit']}{adaptation}"
    show([heading, *aligned(list(_rows(result)))])
    folder = Path(args.out).expanduser()
    say(f"Wrote stress.json and {report_in(folder).name} in {folder}.")
    return name_broken(result["broken"])


def _rows(result: Mapping[str, Any]) -> Iterator[list[str]]:
    """The figures of the report's table."""
    from mmsid.visualization.stress_curves import build_stress

    table = build_stress(result).table
    leading, *others = table.groups
    rest = [column for group in others for column in group]
    titles = [text for column in leading for text in (column.title, "95% CI")]
    yield ["", *titles, *(f"{column.group} {column.title}".strip() for column in rest)]
    for row in (row for section in table.sections for row in section):
        cells = [text for column in leading for text in (row.cells[column], row.intervals[column])]
        name = f"  {row.name}" if row.kind == "subset" else row.name
        yield [name, *cells, *(row.cells[column] for column in rest)]
