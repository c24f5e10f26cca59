"""The arguments that several commands take, and how a command hands them to its function."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mmsid.cli.console import progress_bar, say

MODEL = "a name from `mmsid models`, or a checkpoint"
_SHARED: dict[str, dict[str, Any]] = {
    "model": dict(metavar="MODEL", help=MODEL),
    "data": dict(metavar="DATA", help="the data's folder, one split's folder, or a CSV manifest"),
    "--overwrite": dict(action="store_true", help="replace --out if it exists"),
    "--device": dict(metavar="D", help="cpu, cuda or cuda:N (a GPU where there is one)"),
    "--workers": dict(type=int, metavar="N", help="threads (one for each core)"),
    "--face-model": dict(
        metavar="FILE", help="the face detector's weights (downloaded by default)"
    ),
    "--aligned": dict(action="store_true", help="the inputs are crops as `mmsid faces` makes"),
    "--no-adapt": dict(dest="adapt", action="store_false", help="do not adapt to each video"),
    "--compression": dict(choices=("c23", "c40", "raw"), help="of FF++ and DFD (c23)"),
    "--autoencoder": dict(
        dest="autoencoders",
        action="append",
        metavar="NAME_OR_FOLDER",
        help="makes the fakes; in diffusers' format; may be repeated (stabilityai/sd-vae-ft-mse)",
    ),
}


def add_shared(parser: argparse._ActionsContainer, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The arguments that were set, of ``names`` or of all. The function has the defaults."""
    wanted = names or vars(args).keys() - {"run", "debug"}
    return {k: v for k, v in vars(args).items() if k in wanted and v is not None}


@contextmanager
def arguments(args: argparse.Namespace, title: str = "Scoring") -> Iterator[dict[str, Any]]:
    """Give the arguments that were set, with a progress bar and a voice on standard error."""
    with progress_bar(title) as progress:
        yield given(args) | {"progress": progress, "say": say}
