"""Train a detector."""

import argparse

from mmsid.cli.options import add_config_arguments, configured


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="go on from the work folder's last whole checkpoint, or from this one",
    )
    parser.add_argument(
        "--auto-scale-lr",
        action="store_true",
        help="scale the rate to the total batch size (SAFE's configs always do)",
    )
    parser.add_argument("--no-validate", action="store_true", help="train with no validation data")


def run(args: argparse.Namespace) -> None:
    from mmsid.apis import train

    with configured(args) as cfg:
        if args.auto_scale_lr:
            cfg.merge_from_dict({"auto_scale_lr.enable": True})
        resume = args.resume == "auto" or args.resume or False
        train(cfg, resume=resume, amp=args.amp, validate=not args.no_validate)
