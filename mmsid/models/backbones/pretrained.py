"""What the backbones from timm share: weights that only a training run fetches."""

import os
from pathlib import Path
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor

from mmsid.errors import DownloadError, InputError, blame, require

Pretrained = bool | str | os.PathLike[str]

# Hugging Face repositories outside timm, each with the revision that was checked.
REVISIONS = {"facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
_HUB_FILE = "model.safetensors"
_CLASSIFIER = ("global_pool", "fc", "last_linear", "head")


class TimmBackbone(BaseModule):
    """Only :meth:`init_weights` reads ``pretrained``, so building a network never downloads.

    Args:
        name: The architecture's name in timm.
        pretrained: True for timm's default weights, an entry of ``timm.list_pretrained()``, a
            repository in :data:`REVISIONS`, or a file.
    """

    def __init__(self, name: str, pretrained: Pretrained, init_cfg: Any = None) -> None:
        super().__init__(init_cfg)
        require(
            isinstance(pretrained, bool | str | os.PathLike),
            f"{type(self).__name__}: pretrained must be True, False, a name or a file, "
            f"not {pretrained!r}.",
        )
        self.name, self.pretrained = name, pretrained

    def init_weights(self) -> None:
        super().init_weights()
        if not self.pretrained:
            return
        state = read_weights(self.name if self.pretrained is True else os.fspath(self.pretrained))
        owner = type(self).__name__
        with blame(f"{owner}: pretrained={self.pretrained} does not fit timm's {self.name}"):
            self.load_pretrained(
                {key: value for key, value in state.items() if key.split(".")[0] not in _CLASSIFIER}
            )

    def load_pretrained(self, state: dict[str, Tensor]) -> None:
        """Load every weight from a state dict that has no classifier."""
        self.load_state_dict(state)


class TimmConvNet(TimmBackbone):
    """A network whose layers run in a row, without its classifier.

    The output is a tuple of one map. Parameters have timm's names, and lie channels-last.
    """

    def __init__(self, name: str, pretrained: Pretrained, init_cfg: Any = None) -> None:
        import timm  # Slow to import, and the other detectors do without it.

        super().__init__(name, pretrained, init_cfg)
        for child, layer in timm.create_model(name, num_classes=0).named_children():
            if child not in _CLASSIFIER:
                self.add_module(child, layer)
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> tuple[Tensor]:
        x = x.contiguous(memory_format=torch.channels_last)
        for layer in self.children():
            x = layer(x)
        return (x,)


def read_from_hub(repository: str) -> dict[str, Tensor]:
    """The weights of one of :data:`REVISIONS`. Once they are cached, this needs no network."""
    from huggingface_hub import hf_hub_download

    try:
        file = hf_hub_download(repository, _HUB_FILE, revision=REVISIONS[repository])
    except Exception as error:  # The hub's client raises another family in each version.
        raise DownloadError(
            f"Cannot fetch the backbone {repository} from the Hugging Face hub "
            f"({type(error).__name__}). It is needed once. Without a network, set HF_HUB_CACHE "
            "to a copy of that cache from a machine that has run this model."
        ) from error
    return _read(Path(file))


def read_weights(source: str) -> dict[str, Tensor]:
    """Fetch the weights that timm or :data:`REVISIONS` knows by this name, or read a file."""
    import timm
    from huggingface_hub import hf_hub_url

    if source in REVISIONS:
        try:
            return read_from_hub(source)
        except DownloadError as error:
            page = hf_hub_url(source, _HUB_FILE, revision=REVISIONS[source])
            raise _cannot_download(source, page, error.__cause__) from error
    if source not in (*timm.list_pretrained(), *timm.list_models()):
        return _read(Path(source).expanduser())
    require(timm.is_model_pretrained(source), f"timm has no pretrained weights for {source}.")
    try:
        return timm.create_model(source, pretrained=True).state_dict()
    except Exception as error:  # Each of timm's sources fails in its own way.
        cfg: Any = timm.get_pretrained_cfg(source)
        page = cfg.url or f"the weights of {cfg.hf_hub_id} on Hugging Face"
        raise _cannot_download(source, page, error) from error


def _cannot_download(source: str, page: str, error: BaseException | None) -> InputError:
    return InputError(
        f"Cannot download the weights of {source} ({error}). Fetch {page} and pass "
        "--cfg-options model.backbone.pretrained=FILE, or train from random weights with "
        "model.backbone.pretrained=False."
    )


def _read(path: Path) -> dict[str, Tensor]:
    from timm.models import load_state_dict

    require(
        path.is_file(),
        f"There is no file {path} of pretrained weights, nor is it in timm.list_pretrained() "
        f"or one of {', '.join(REVISIONS)}.",
    )
    try:
        return dict(load_state_dict(str(path), weights_only=True))
    except Exception as error:  # Unpickling a damaged file raises many kinds of error.
        raise InputError(f"{path} is damaged, or holds more than weights.") from error
