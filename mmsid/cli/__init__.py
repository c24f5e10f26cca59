"""The ``mmsid`` command. A subcommand imports torch when it runs, so help is quick."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

from mmsid import __version__
from mmsid.cli import (
    audit,
    calibrate,
    demo,
    detect,
    evaluate,
    explain,
    export,
    faces,
    models,
    retrain,
    stress,
    synthesize,
    test,
    train,
)
from mmsid.cli.failures import explain as message_for
from mmsid.cli.failures import report

# Libraries warn of these, and a user can do nothing about them.
_NOISE = (
    "Fail to import ``MultiScaleDeformableAttention|Setting (OMP|MKL)_NUM_THREADS"
    "|`broadcast_buffers` is deprecated|Image size .* exceeds limit"
    "|The `local_dir_use_symlinks` argument"
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Its exit status is 0, 1 when some inputs failed, or 2 for a wrong call."""
    parser = argparse.ArgumentParser(
        prog="mmsid", description="Detect AI-generated images and face forgeries."
    )
    parser.add_argument("--version", action="version", version=f"mmsid {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (
        *(demo, detect, models, export, train, test, evaluate, faces),
        *(audit, stress, calibrate, explain, synthesize, retrain),
    ):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--debug", action="store_true", help="show an error's traceback")
        command.set_defaults(run=module.run)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    args = parser.parse_args(argv)
    warnings.filterwarnings("ignore", _NOISE)
    try:
        return args.run(args) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has what it wanted, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if args.debug or (message := message_for(error)) is None:
            raise
        report(message)
        return 2
