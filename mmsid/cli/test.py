"""Test a checkpoint: print the table, and write the metrics, predictions and report."""

import argparse

from mmsid.cli.options import add_config_arguments, configured


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint", help="one of ours, or one of SAFE's or NPR's authors")
    parser.add_argument("--out", metavar="FILE.csv", help="one more place for the predictions")


def run(args: argparse.Namespace) -> None:
    from mmsid.apis import test

    with configured(args) as cfg:
        test(cfg, args.checkpoint, out=args.out, amp=args.amp)
