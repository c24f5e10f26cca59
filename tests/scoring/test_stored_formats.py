"""What users have stored must open in every release. Add a case for each format; change none."""

import json

import pytest
import torch

from mmsid import SIDInferencer
from tests import plain

PIPELINE = [
    {"type": "mmsid.LoadImage"},
    {"type": "mmsid.CenterCrop", "size": 256},
    {"type": "mmsid.PackInputs", "meta_keys": ["img_path", "sample_idx", "padded"]},
]
CONFIG = {
    "model": {
        "type": "ImageClassifier",
        "data_preprocessor": {"type": "mmsid.DWTPreprocessor"},
        "backbone": {"type": "mmsid.SAFEResNet"},
        "head": {"type": "mmsid.SIDHead", "in_channels": 512, "num_logits": 2},
    },
    "test_dataloader": {"dataset": {"type": "mmsid.SIDDataset", "pipeline": PIPELINE}},
}
FEATURE = {"type": "DWTPreprocessor", "wavelet": "bior1.3", "band": "HH", "enlarge": True}
KNOWN_LOGIT = -0.4743  # The reference's, for its seeded weights and the sample's photograph.


@pytest.mark.parametrize(
    ("more", "verdict"),
    [({}, "real"), ({"calibration": {"fake_above": 1.0, "real_up_to": -1.0}}, "unsure")],
)
def test_checkpoint_format_1_gives_a_known_input_its_known_score(photo, tmp_path, more, verdict):
    weights = {
        name.replace("fc1.", "head.fc.") if name.startswith("fc1.") else f"backbone.{name}": value
        for name, value in plain.seed_weights(plain.safe()).state_dict().items()
    }
    meta = {
        "format": 1,
        "config": json.dumps(CONFIG),
        "preprocessing": {"pipeline": PIPELINE, "feature": FEATURE},
        "classes": ["real", "fake"],
    }
    torch.save({"meta": meta | more, "state_dict": weights}, tmp_path / "stored.pth")
    [row] = SIDInferencer(tmp_path / "stored.pth")(photo())
    assert row["logit"] == pytest.approx(KNOWN_LOGIT, abs=1e-3)
    assert row["verdict"] == verdict
