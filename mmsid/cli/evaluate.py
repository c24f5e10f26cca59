"""Measure anyone's predictions, or compare two runs on the same files."""

import argparse
import sys

from mmsid.cli.console import show
from mmsid.cli.shared import given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", help="a .csv or .jsonl file with a label and a score a row")
    parser.add_argument("other", nargs="?", help="a second run, to compare with the first")
    parser.add_argument("--labels", metavar="DATA", help="take labels from this folder or manifest")
    parser.add_argument(
        "--out", metavar="metrics.json", help="write every metric here, and a report beside it"
    )
    parser.add_argument(
        "--thumbnails",
        action="store_true",
        help="put small copies of the worst mistakes in the report, read from the rows' paths",
    )


def run(args: argparse.Namespace) -> None:
    from mmsid.apis.evaluate import evaluate, report_beside
    from mmsid.visualization.table import print_comparison, print_table

    result = evaluate(**given(args))
    if args.other is None:
        print_table(result)
    else:
        print_comparison(result, [args.predictions, args.other])
    written = [f"Wrote {args.out} and {report_beside(args.out)}."] if args.out else []
    show([*result["notes"], *written], sys.stderr)
