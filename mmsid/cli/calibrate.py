"""Fit thresholds with a bounded false-positive rate to your own labelled data."""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any

from mmsid.cli.console import aligned, name_broken, show
from mmsid.cli.shared import add_shared, arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="FILE.pth", required=True, help="where to write the new checkpoint")
    add("--fpr", type=float, metavar="RATE", help="most of the reals to call fake (0.02)")
    add("--miss", type=float, metavar="RATE", help="most of the fakes to call real (0.05)")
    add("--confidence", type=float, metavar="C", help="with which each bound holds (0.95)")
    add("--reals-only", action="store_true", help="pass over the fakes, and never say real")
    add_shared(parser, "model", "data", "--overwrite", "--device", "--workers")
    add_shared(parser.add_argument_group("with a face model"), "--no-adapt", "--compression")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.calibrate import calibrate

    with arguments(args) as given:
        result = calibrate(**given)
    show([*_lines(result), f"Wrote {args.out}."])
    return name_broken(result["broken"])


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    from mmsid.io.predictions import sigmoid

    def at(name: str) -> str:
        return f"a logit of {result[name]:.4g} (score {sigmoid(result[name]):.4g})"

    unit, verdicts = result["unit"], result["verdicts"]
    rows = [("Called", *verdicts["real"])]
    for name, counts in verdicts.items():
        total = sum(counts.values())
        cells = (f"{count:,} ({count / total:.1%})" for count in counts.values())
        rows.append((f"{total:,} {name} {unit}", *cells))
    yield from (*aligned(rows), "")
    yield f"Temperature {result['temperature']:.3g}."
    if result["adaptation"]:
        yield f"Adaptation: {result['adaptation']}."
    yield f"On {unit} like these, each with {100 * result['confidence']:g}% confidence:"
    yield f"  fake is over {at('fake_above')}, as at most {100 * result['fpr']:g}% of reals are"
    if result["real_up_to"] is None:
        yield "  everything else is unsure: it takes fakes to bound the misses of real"
    else:
        share = 100 * result["miss"]
        yield f"  real is up to {at('real_up_to')}, as at most {share:g}% of fakes are"
