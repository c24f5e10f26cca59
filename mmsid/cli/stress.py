"""Measure a model under JPEG, blur, rescaling and other perturbations."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmsid.cli.labelled import add_shared_arguments, aligned, arguments, name_broken, say, show

_HEADINGS = ("Sweep", "Strength", "AUC", "95% CI", "Bal.ACC", "95% CI", "Real", "Fake")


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
    faces = add_shared_arguments(parser)
    faces.add_argument("--frames", type=int, metavar="N", help="the most frames of a face (50)")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.stress import report_in, stress

    with arguments(args) as given:
        result = stress(**given)
    rows = [_HEADINGS, ("clean", "", *_cells(result["clean"]))]
    rows += [
        (sweep["name"], f"{sweep['axis']} {point['strength']:g}", *_cells(point))
        for sweep in result["sweeps"]
        for point in sweep["points"]
    ]
    adaptation = f"; adaptation: {result['adaptation']}" if "adaptation" in result else ""
    heading = f"{result['real']:,} real and {result['fake']:,} fake {result['unit']}{adaptation}"
    show([heading, *aligned(rows, left=2)])
    folder = Path(args.out).expanduser()
    say(f"Wrote stress.json and {report_in(folder).name} in {folder}.")
    return name_broken(result["broken"])


def _cells(rates: Mapping[str, Any]) -> list[str]:
    cells = []
    for name in ("auc", "balanced_acc"):
        cells += [f"{rates[name]:.1f}", "{:.1f}-{:.1f}".format(*rates[f"{name}_ci"])]
    return [*cells, f"{rates['real_acc']:.1f}", f"{rates['fake_acc']:.1f}"]
