"""The ``mmsid`` command. A subcommand imports torch when it runs, so help is quick."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from mmsid import __version__
from mmsid.allocator import spare_full_collections
from mmsid.cli import ending, failures

_COMMANDS = (
    *("demo", "detect", "models", "export", "train", "test", "evaluate", "faces"),
    *("audit", "stress", "calibrate", "explain", "synthesize", "retrain"),
)
# Libraries warn of these, and a user can do nothing about them.
_NOISE = (
    "Fail to import ``MultiScaleDeformableAttention|Setting (OMP|MKL)_NUM_THREADS"
    "|`broadcast_buffers` is deprecated|Image size .* exceeds limit"
    "|The `local_dir_use_symlinks` argument"
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Its exit status is 0, 1 when some inputs failed, or 2 for a wrong call.

    Ctrl-C ends the process with 130, and a closed output pipe gives 141.
    """
    handles_interrupt = ending.exit_on_interrupt()
    ending.exit_with_launcher()
    if argv is None:
        spare_full_collections()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    warnings.filterwarnings("ignore", _NOISE)
    args = argparse.Namespace(debug=False)
    try:
        with ending.flushed():
            _parser().parse_args(argv, args)
            return args.run(args) or 0
    except KeyboardInterrupt:
        return ending.INTERRUPTED
    except BrokenPipeError:  # The reader has what it wanted, as `head` does.
        return ending.CLOSED_PIPE
    except Exception as error:
        if args.debug or (message := failures.explain(error)) is None:
            raise
        return failures.report(message)
    finally:
        ending.drop_unwritable_output()
        if handles_interrupt and argv is not None:  # The calling program goes on.
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mmsid", description="Detect AI-generated images and face forgeries."
    )
    parser.add_argument("--version", action="version", version=f"mmsid {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"mmsid.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--debug", action="store_true", help="show an error's traceback")
        command.set_defaults(run=module.run)
    return parser
