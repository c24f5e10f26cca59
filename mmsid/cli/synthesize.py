"""Make aligned training fakes of real images, through diffusion autoencoders."""

import argparse

from mmsid.cli.console import show
from mmsid.cli.shared import add_shared, arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reals", metavar="REALS", help="a folder of real images")
    add("--out", metavar="DIR", required=True, help="where to write, or to go on writing")
    add_shared(parser, "--autoencoder")
    add("--size", type=int, metavar="PIXELS", help="the most pixels a side of a crop (256)")
    add_shared(parser, "--device")
    add("--precision", choices=("fp32", "bf16"), help="of the autoencoders (fp32)")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.synthesize import synthesize

    with arguments(args, "Synthesizing") as given:
        summary = synthesize(**given)
    counts = f"{len(summary.failed):,} failed, {summary.resumed:,} done earlier"
    show([f"Inputs: {summary.inputs:,} ({counts})", f"New fakes: {summary.fakes:,}, in {args.out}"])
    return 1 if summary.failed else 0
