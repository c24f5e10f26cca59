"""Train and test SAFE on a small embedded sample, write a report, and score it with sturdy."""

import argparse

from mmsid.cli.console import aligned, say, show
from mmsid.errors import DownloadError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work-dir", metavar="DIR", help="where to write (a new folder in work_dirs)"
    )


def run(args: argparse.Namespace) -> None:
    from mmsid.apis.demo import CAVEAT, demo, score_sample

    report = demo(args.work_dir)
    print(f"\n{CAVEAT}\nThe report is {report}")
    print(
        "\nThe same test images, scored by the default model of `mmsid detect`, sturdy:", flush=True
    )
    try:
        rows = score_sample(say)
    except DownloadError as error:
        print(f"Not scored. {error}")
    else:
        show(aligned([[row["path"], f"{row['score']:.3f}", row["verdict"]] for row in rows]))
