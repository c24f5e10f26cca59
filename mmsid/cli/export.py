"""Write a model as one ONNX graph: RGB uint8 in, score out."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a name from `mmsid models`, or a checkpoint"
    )
    parser.add_argument("--out", metavar="FILE.onnx", required=True, help="where to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> None:
    from mmsid.apis.export import export

    difference, notes = export(args.model, args.out, args.overwrite)
    print(
        f"Wrote {args.out}. Its scores are within {difference:.0e} of PyTorch's.", *notes, sep="\n"
    )
