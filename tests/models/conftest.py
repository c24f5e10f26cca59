"""Detectors built from configs, as users build them."""

import copy

import pytest
import torch
from mmengine.registry import MODELS, DefaultScope
from mmpretrain.structures import DataSample

from mmsid.compat import skip_broken_multimodal
from tests import plain

METHODS = {
    "safe": (plain.safe, "mmsid.DWTPreprocessor", dict(label_smoothing=0.1)),
    "npr": (plain.npr, "mmsid.NPRPreprocessor", dict(num_logits=1)),
}


@pytest.fixture(scope="session")
def detector():
    """``detector(method)`` is our model with fresh weights; keywords replace its parts."""
    skip_broken_multimodal()

    def build(method="safe", **overrides):
        _, preprocessor, head = METHODS[method]
        config = dict(
            type="ImageClassifier",
            data_preprocessor=dict(type=preprocessor),
            backbone=dict(type="mmsid.SAFEResNet"),
            head=dict(type="mmsid.SIDHead", **head),
        )
        with DefaultScope.overwrite_default_scope("mmpretrain"):
            return MODELS.build(config | overrides)

    return build


@pytest.fixture(scope="session")
def twins(detector):
    """``twins(method)`` is our model and the reference, with the same weights, for scoring."""
    references = {method: plain.seed_weights(make()) for method, (make, *_) in METHODS.items()}

    def build(method="safe"):
        ours, reference = detector(method), copy.deepcopy(references[method])
        weights = {
            key.replace("fc1", "head.fc") if key.startswith("fc1") else f"backbone.{key}": value
            for key, value in reference.state_dict().items()
        }
        ours.load_state_dict(weights, strict=True)
        return ours.eval(), reference

    return build


@pytest.fixture(scope="session")
def batch(photo):
    """``batch(labels)`` is what a loader yields: a different crop for each label."""

    def build(labels, size=64):
        strip = torch.from_numpy(photo(size, size * len(labels)))
        images = strip.reshape(size, len(labels), size, 3).permute(1, 3, 0, 2).contiguous()
        return {"inputs": images, "data_samples": [DataSample().set_gt_label(y) for y in labels]}

    return build
