"""Run a network from one of its layers on, without knowing how the network is put together."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from mmsid.errors import InputError


class _ReachedError(Exception):
    """Ends a forward pass early."""


@torch.no_grad()
def input_of(layer: nn.Module, network: nn.Module, x: Tensor) -> Tensor:
    """What ``layer`` is given when ``network`` runs on ``x``. The rest does not run."""

    def stop(_layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        raise _ReachedError(inputs[0])

    try:
        with layer.register_forward_pre_hook(stop):
            network(x)
    except _ReachedError as reached:
        return reached.args[0]
    raise InputError(f"The network never runs this {type(layer).__name__}.")


@contextmanager
def starting_at(layer: nn.Module, network: nn.Module, features: Tensor) -> Iterator[None]:
    """Make ``network`` go on from ``features`` at ``layer``, whatever images it is given.

    The layers before run on an empty batch, which costs next to nothing. No path of the network
    may go round ``layer``.
    """
    with (
        network.register_forward_pre_hook(lambda _, inputs: (inputs[0][:0], *inputs[1:])),
        layer.register_forward_pre_hook(lambda _, inputs: (features.clone(), *inputs[1:])),
    ):
        yield
