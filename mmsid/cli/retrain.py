"""Train the default detector, sturdy, on your own images, and set its thresholds."""

import argparse
from pathlib import Path

from mmsid.cli.console import aligned, say, show
from mmsid.cli.options import add_cfg_options, cfg_options
from mmsid.cli.shared import add_shared, arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a folder or CSV manifest with train and val splits")
    add(
        "--work-dir", default="work_dirs/sturdy", metavar="DIR", help="where to write (%(default)s)"
    )
    add(
        "--folds", type=int, metavar="N", help="models for out-of-fold scores (3); 0 uses val alone"
    )
    add("--sources", metavar="COLUMN", help="of the manifest; no two folds share a value (source)")
    add_shared(parser, "--autoencoder")
    add("--size", type=int, metavar="PIXELS", help="the side of an aligned pair (160)")
    add("--config", metavar="NAME_OR_FILE", help="the recipe (sturdy_folder)")
    add_cfg_options(parser)


def run(args: argparse.Namespace) -> None:
    from mmsid.apis.retrain import WEIGHTS, retrain

    with arguments(args, "Images") as given:
        given["cfg_options"] = cfg_options(args)
        calibration = retrain(**given)
    rows = [
        ["val" if name == "final" else name, *("" if auc is None else f"{auc:.1f}" for auc in both)]
        for name, both in calibration["auc"].items()
    ]
    show(aligned([["Held out", "AUC", "at JPEG 75"], *rows]))
    say(f"Score with: mmsid detect PATH --model {Path(args.work_dir, WEIGHTS)}")
