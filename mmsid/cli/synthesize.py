"""Make aligned training fakes of real images, through diffusion autoencoders."""

import argparse

from mmsid.cli.console import progress_bar, say, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reals", metavar="REALS", help="a folder of real images")
    add("--out", metavar="DIR", required=True, help="where to write, or to go on writing")
    add(
        "--autoencoder",
        dest="autoencoders",
        action="append",
        metavar="NAME_OR_FOLDER",
        help="in diffusers' format; repeat it for several (stabilityai/sd-vae-ft-mse)",
    )
    add("--size", type=int, metavar="PIXELS", help="the most pixels a side of a crop (256)")
    add("--device", metavar="D", help="cpu, cuda or cuda:N (a GPU where there is one)")
    add("--precision", choices=("fp32", "bf16"), help="of the autoencoders (fp32)")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.synthesize import synthesize

    names = ("autoencoders", "size", "device", "precision")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    with progress_bar("Synthesizing") as progress:
        summary = synthesize(args.reals, args.out, **given, progress=progress, say=say)
    counts = f"{len(summary.failed):,} failed, {summary.resumed:,} done earlier"
    show([f"Inputs: {summary.inputs:,} ({counts})", f"New fakes: {summary.fakes:,}, in {args.out}"])
    return 1 if summary.failed else 0
