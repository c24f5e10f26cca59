"""Optimiser wrappers: mixed precision on any device, and few parameter groups."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from torch import nn

from mmsid.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS


@OPTIM_WRAPPERS.register_module()
class BF16OptimWrapper(OptimWrapper):
    """Run the network in bfloat16, which needs no loss scaling. Unlike MMEngine's, on a CPU too."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast(get_device(), torch.bfloat16):
            yield


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class GroupedOptimWrapperConstructor(DefaultOptimWrapperConstructor):
    """MMEngine's ``paramwise_cfg``, with parameters of equal settings in one group.

    MMEngine makes a group of each parameter, and a fused optimiser runs one kernel a group.
    """

    def add_params(
        self, params: list[dict[str, Any]], module: nn.Module, prefix: str = "", **kwargs: Any
    ) -> None:
        super().add_params(params, module, prefix, **kwargs)
        if prefix:  # MMEngine recurses through this method.
            return
        merged: dict[str, dict[str, Any]] = {}
        for group in params:
            members = group.pop("params")
            merged.setdefault(repr(group), {**group, "params": []})["params"] += members
        params[:] = merged.values()
