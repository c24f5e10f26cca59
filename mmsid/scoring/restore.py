"""Rebuild a model from its checkpoint alone, without letting the file choose what code runs."""

import json
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from mmengine.config import Config
from torch import Tensor, nn

from mmsid import models
from mmsid.compat import skip_broken_multimodal
from mmsid.config_index import config_path
from mmsid.engine.attention import stored_attention
from mmsid.engine.checkpoint import Checkpoint, stored_temperature
from mmsid.errors import InputError, blame, require
from mmsid.io.face_crops import Settings
from mmsid.scoring.card import Card, Thresholds, steps_of
from mmsid.scoring.declared import model_part
from mmsid.scoring.network import Network

_PARTS = ("data_preprocessor", "backbone", "neck", "head")
# They say where first weights came from, and the checkpoint has the weights.
_NEVER_HONOURED = ("type", "init_cfg", "pretrained", "_scope_")


class Restored(NamedTuple):
    """A model in evaluation mode on the CPU, its card, and its attention maps by layer."""

    model: nn.Module
    card: Card
    attention: dict[str, Tensor]


def restore(path: Path) -> Restored:
    """Read one of our checkpoints, or one of SAFE's, NPR's or ACMF's authors."""
    checkpoint = Checkpoint.read(path)
    try:
        config = config_of(checkpoint)
        card, model = _card(checkpoint, config), _build(config["model"])
    except Exception as error:  # The file decides the arguments, so anything may be raised.
        reason = error if isinstance(error, InputError) else f"its config is damaged ({error!r})"
        raise InputError(f"Cannot score with {path}: {str(reason).rstrip('.')}.") from error
    checkpoint.load_into(model)
    if not is_all_ours(model):
        _require_scores_of_a_test(model.eval(), card, path)
    # Thresholds hold only in the mode that they were fitted in.
    adapts = (checkpoint.meta.get("calibration") or {}).get("adaptation") != "none"
    return Restored(model.eval(), card, stored_attention(checkpoint.content) if adapts else {})


def is_all_ours(model: nn.Module) -> bool:
    return all(type(part).__module__.startswith("mmsid.") for part in model.children())


def _require_scores_of_a_test(model: Any, card: Card, path: Path) -> None:
    """Scoring calls ``feature`` and a linear head, and another package's parts may do more."""
    generator = torch.Generator().manual_seed(0)
    image = torch.randint(256, (1, *card.size, 3), dtype=torch.uint8, generator=generator)
    with blame(f"Cannot score with {path}"), torch.no_grad():
        [tested] = model.test_step({"inputs": image.permute(0, 3, 1, 2)})
        scored = Network(model)(image)[0].item()
    require(
        math.isclose(scored, tested.pred_logit, rel_tol=1e-3, abs_tol=1e-3),
        f"Cannot score with {path}: a logit would be {scored:.4g}, and in `mmsid test` it is "
        f"{tested.pred_logit:.4g}. Its data preprocessor must do its work in `feature`, with no "
        "random draws, and its head must be linear after average pooling.",
    )


def config_of(checkpoint: Checkpoint) -> dict[str, Any]:
    """The config that a checkpoint stores, or the one that fits the authors' weights."""
    return json.loads(checkpoint.meta["config"]) if checkpoint.meta else _authors_config(checkpoint)


def _authors_config(checkpoint: Checkpoint) -> dict[str, Any]:
    known = {(2, 512): "safe_folder", (1, 512): "npr_folder", (2, 2048): "acmf_folder"}
    shape = tuple(getattr(checkpoint.weights.get("head.fc.weight"), "shape", ()))
    require(
        shape in known and "meta" not in checkpoint.content,
        "it does not describe its model, and is not SAFE's, NPR's or ACMF's authors'. "
        "Use `mmsid test` with its config",
    )
    return Config.fromfile(config_path(known[shape])).to_dict()


def _card(checkpoint: Checkpoint, config: Mapping[str, Any]) -> Card:
    require(config.get("test_dataloader"), "its config has no test pipeline")
    dataset = config["test_dataloader"]["dataset"]
    task = "faces" if dataset["type"] == "mmsid.FaceVideoDataset" else "images"
    card = Card(task, steps_of(dataset["pipeline"]))
    if faces := checkpoint.meta.get("preprocessing", {}).get("faces"):
        cut = Settings(int(faces["size"]), float(faces["margin"])).checked()
        card = card._replace(face_size=cut.size, face_margin=cut.margin)
    if calibration := checkpoint.meta.get("calibration"):
        fake_above, real_up_to = (calibration[name] for name in Thresholds._fields)
        real_up_to = None if real_up_to is None else float(real_up_to)
        require(
            math.isfinite(fake_above) and (real_up_to is None or real_up_to <= fake_above),
            "its thresholds cross or are not finite. Calibrate the original again",
        )
        return card._replace(
            thresholds=Thresholds(float(fake_above), real_up_to),
            temperature=stored_temperature(checkpoint.content),
        )
    if task == "images" and not checkpoint.meta:
        # The authors' weights give a compressed fake the score of a real image.
        return card._replace(thresholds=Thresholds(real_up_to=None))
    return card


def _build(config: Mapping[str, Any]) -> nn.Module:
    skip_broken_multimodal()
    with warnings.catch_warnings(action="ignore"):  # Of MMCV's operators, which we do not use.
        from mmpretrain.models import ImageClassifier

    kind = config["type"]
    require(
        kind in ("ImageClassifier", "mmpretrain.ImageClassifier"),
        f"its model is {kind}, not an ImageClassifier",
    )
    parts = {name: _part(config[name]) for name in _PARTS if config.get(name)}
    require(
        isinstance(parts.get("data_preprocessor"), models.PixelPreprocessor)
        and isinstance(parts.get("head"), models.SIDHead),
        "its model needs mmsid's PixelPreprocessor and SIDHead, or subclasses of them",
    )
    return ImageClassifier(**parts)


def _part(config: Mapping[str, Any]) -> nn.Module:
    kind = model_part(str(config["type"]))
    arguments = {key: value for key, value in config.items() if key not in _NEVER_HONOURED}
    require(
        '"type":' not in json.dumps(arguments), f"its {kind.__name__} holds a further type to build"
    )
    return kind(**arguments)
