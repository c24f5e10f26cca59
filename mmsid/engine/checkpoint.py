"""The checkpoint format, and the layouts of other programs that we read."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mmengine.config import Config
from torch import Tensor, nn

import mmsid
from mmsid.engine import borrowing, plain_data
from mmsid.errors import DownloadError, InputError, require, some
from mmsid.io.cache import short_hash
from mmsid.io.labels import CLASSES

FORMAT = 1


def describe(model: nn.Module, cfg: Config, faces: dict[str, Any] | None = None) -> dict[str, Any]:
    """What a checkpoint says of itself. The config is JSON, since config text is a program.

    Args:
        faces: For a face model, the ``size`` and ``margin`` of its training crops.
    """
    config = json.dumps(cfg.to_dict(), default=str)
    test_data = (json.loads(config).get("test_dataloader") or {}).get("dataset", {})
    libraries = {name: version(name) for name in ("torch", "mmengine", "mmpretrain", "pillow")}
    return {
        "format": FORMAT,
        "config": config,
        "preprocessing": {
            "pipeline": test_data.get("pipeline"),
            "feature": _feature(model),
            **({"faces": faces} if faces else {}),
        },
        "classes": list(CLASSES),
        "versions": {"mmsid": mmsid.__version__, **libraries},
    }


def stored_temperature(content: Mapping[str, Any]) -> float | None:
    """What calibration has divided a checkpoint's head by, if it is calibrated."""
    meta = content.get("meta")
    if not (isinstance(meta, dict) and meta.get("calibration")):
        return None
    temperature = meta["calibration"].get("temperature", 1.0)
    require(
        isinstance(temperature, int | float) and 0 < temperature < math.inf,
        f"The checkpoint has the bad temperature {temperature!r}.",
    )
    return temperature


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint that has been read.

    Attributes:
        content: The file's top-level entries.
        weights: The state dict, under the names that our models use.
        meta: What our checkpoints say of themselves; empty for anyone else's.
    """

    path: Path
    content: dict[str, Any]
    weights: dict[str, Tensor]
    meta: dict[str, Any]

    @classmethod
    def read(cls, path: str | Path) -> "Checkpoint":
        """Read one of ours, one of MMEngine's, or one from SAFE's, NPR's or ACMF's authors."""
        path = Path(path)
        content = plain_data.load(path)
        require(isinstance(content, dict), f"{path} holds no model weights.")
        meta = content.get("meta")
        meta = meta if isinstance(meta, dict) and "format" in meta else {}
        require(
            meta.get("format", FORMAT) == FORMAT,
            f"{path} has checkpoint format {meta.get('format')}, and this mmsid reads {FORMAT}. "
            "Upgrade mmsid.",
        )
        state = content.get("state_dict", content.get("model", content))
        require(
            isinstance(state, dict)
            and state
            and all(isinstance(k, str) and isinstance(v, Tensor) for k, v in state.items()),
            f"{path} holds no model weights.",
        )
        return cls(path, content, _our_names(state), meta)

    @property
    def name(self) -> str:
        """The file's name and the start of its SHA-256, which tie results to these weights."""
        return f"{self.path.name}@{short_hash(self.path)}"

    @property
    def is_authors_npr(self) -> bool:
        """NPR's released weights are SAFE's network with one logit."""
        head = self.weights.get("head.fc.weight")
        foreign = "meta" not in self.content
        return foreign and head is not None and head.shape == (1, 512)

    def load_into(self, model: nn.Module) -> None:
        """Load every weight, or raise before loading any."""
        if "borrows" in self.meta:
            return self._whole(model).load_into(model)
        if faults := self._misfits(model):
            raise InputError(f"{self.path} does not fit the config's model: {'; '.join(faults)}.")
        if bad := [name for name, value in self.weights.items() if not value.isfinite().all()]:
            raise InputError(f"{self.path} holds values that are not finite, in {some(bad, 3)}.")
        model.load_state_dict(self.weights)

    def _whole(self, model: nn.Module) -> "Checkpoint":
        meta = dict(self.meta)
        try:
            weights = borrowing.fill_in(model, self.weights, meta.pop("borrows"))
        except DownloadError:
            raise
        except (InputError, RuntimeError, ValueError) as error:  # The last two, of a wrong shape.
            raise InputError(f"Cannot load {self.path}: {str(error).rstrip('.')}.") from error
        return replace(self, weights=weights, meta=meta)

    def _misfits(self, model: nn.Module) -> list[str]:
        have, want = self.weights, model.state_dict()
        reshaped = [
            f"{name} is {tuple(have[name].shape)} and not {tuple(value.shape)}"
            for name, value in want.items()
            if name in have and have[name].shape != value.shape
        ]
        kinds = {
            "it lacks ": [name for name in want if name not in have],
            "the model lacks ": [name for name in have if name not in want],
            "": reshaped,
        }
        faults = [kind + some(names, 3) for kind, names in kinds.items() if names]
        # Only stored settings are compared, so a preprocessor may gain one with a default.
        trained, given = self.meta.get("preprocessing", {}).get("feature", {}), _feature(model)
        if any(given.get(name) != value for name, value in trained.items()):
            faults.append(f"it was trained on the feature {trained}, and the config has {given}")
        return faults


def _feature(model: nn.Module) -> dict[str, Any]:
    preprocessor = model.data_preprocessor
    settings = getattr(preprocessor, "settings", {"type": type(preprocessor).__name__})
    return json.loads(json.dumps(settings, default=str))


def _our_names(state: dict[str, Tensor]) -> dict[str, Tensor]:
    state = {name.removeprefix("module."): value for name, value in state.items()}
    # The authors have one flat network. Its last layer is SAFE's and NPR's, ACMF's, or timm's.
    last = next((n for n in ("fc1.", "last_linear.", "fc.") if f"{n}weight" in state), None)
    if last is None:
        return state
    return {
        name.replace(last, "head.fc.") if name.startswith(last) else f"backbone.{name}": value
        for name, value in state.items()
    }
