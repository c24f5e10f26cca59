"""Train and test SAFE on a small embedded sample, and write a report."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work-dir", metavar="DIR", help="where to write (a new folder in work_dirs)"
    )


def run(args: argparse.Namespace) -> None:
    from mmsid.apis.demo import CAVEAT, demo

    report = demo(args.work_dir)
    print(f"\n{CAVEAT}\nThe report is {report}")
