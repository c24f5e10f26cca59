"""A small checkpoint holds what was trained, and borrows the rest of its backbone from the hub."""

from typing import Any

import torch
from torch import Tensor

from mmsid.engine.plain_data import digest
from mmsid.errors import require
from mmsid.models.backbones.pretrained import REVISIONS, read_from_hub
from mmsid.models.backbones.vit import ViT

Weights = dict[str, Tensor]


def leave_out(model: Any, weights: Weights, repository: str) -> tuple[Weights, dict[str, str]]:
    """The weights that the repository does not have, and the note that :func:`fill_in` takes."""
    lent = _lent(model, repository)
    # The position embedding was resampled, and another processor may round that otherwise.
    lent.pop("backbone.vit.pos_embed")
    own = {k: v for k, v in weights.items() if k not in lent or not torch.equal(v, lent[k])}
    note = {"repository": repository, "revision": REVISIONS[repository]}
    return own, note | {"sha256": digest(weights)}


def fill_in(model: Any, own: Weights, note: Any) -> Weights:
    """Every weight, exactly as it was before :func:`leave_out`."""
    require(
        isinstance(note, dict)
        and (note.get("repository"), note.get("revision")) in [*REVISIONS.items()],
        "it borrows a backbone that this mmsid does not fetch. Upgrade mmsid",
    )
    weights = _lent(model, note["repository"]) | own
    require(
        digest(weights) == note.get("sha256"),
        f"it is damaged, or the cached copy of {note['repository']} is, or the config has "
        "another backbone",
    )
    return weights


def _lent(model: Any, repository: str) -> Weights:
    require(isinstance(model.backbone, ViT), "the config has another backbone")
    fitted, used = model.backbone.fitted(read_from_hub(repository)), model.backbone.vit.state_dict()
    return {f"backbone.vit.{name}": value for name, value in fitted.items() if name in used}
