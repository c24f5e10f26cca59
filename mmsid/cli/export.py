"""Write a model as one ONNX graph: RGB uint8 in, score out."""

import argparse

from mmsid.cli.shared import add_shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE.onnx", required=True, help="where to write")
    add_shared(parser, "model", "--overwrite")


def run(args: argparse.Namespace) -> None:
    from mmsid.apis.export import export

    difference, notes = export(args.model, args.out, args.overwrite)
    print(
        f"Wrote {args.out}. Its scores are within {difference:.0e} of PyTorch's.", *notes, sep="\n"
    )
