"""The weights in the package, on the real backbone."""

import csv
import io
import json

import huggingface_hub
import numpy as np
import pytest
import torch
from PIL import Image

import mmsid
from mmsid.apis import load_config
from mmsid.apis.demo import SAMPLE
from mmsid.cli import main
from mmsid.engine.checkpoint import Checkpoint
from mmsid.errors import DownloadError
from mmsid.scoring import zoo

FILE = zoo.locate("sturdy")[1]
KNOWN = {"real/coins_24_64.webp": 0.0414, "fake/sd-vae-ft-mse/coins_24_64.webp": 1.0431}


@pytest.fixture(scope="module")
def model():
    try:
        return mmsid.get_model()
    except DownloadError:
        pytest.skip("the backbone cannot be fetched")


def test_the_file_is_small_and_is_the_configs_model():
    stored = json.loads(Checkpoint.read(FILE).meta["config"])
    cfg = json.loads(json.dumps(load_config("sturdy_folder").to_dict()))
    del cfg["model"]["backbone"]["pretrained"]
    assert stored["model"] == cfg["model"]
    assert stored["test_dataloader"]["dataset"]["pipeline"] == cfg["test_pipeline"]
    assert FILE.stat().st_size < 10_000_000


def test_detect_needs_no_options_and_gives_the_released_logits(model, capsys):
    assert main(["detect", *(str(SAMPLE / "test" / name) for name in KNOWN)]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [float(row["logit"]) for row in rows] == pytest.approx(list(KNOWN.values()), abs=2e-3)
    assert all(row["model"].startswith("sturdy@") for row in rows)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_a_thumbnail_is_mirrored_and_says_so(model, photo, device):
    small = photo(70, 100)
    mirrored = torch.from_numpy(np.pad(small, [(77, 77), (62, 62), (0, 0)], "symmetric"))
    with torch.no_grad():
        [expected] = model.test_step({"inputs": [mirrored.permute(2, 0, 1)]})
    [row] = mmsid.SIDInferencer(device=device)(small)
    assert (row["logit"], row["padded"]) == (pytest.approx(expected.pred_logit, abs=1e-3), 1)


def test_the_heat_maps_can_be_drawn(model, tmp_path):
    image = SAMPLE / "test" / next(iter(KNOWN))
    assert main(["explain", str(image), "--model", "sturdy", "--out", str(tmp_path / "a")]) == 0
    [row] = mmsid.SIDInferencer(heatmaps=tmp_path / "b")(image)
    assert np.ptp(Image.open(row["heatmap"])) > 100


def test_without_the_backbone_detect_and_the_demo_say_so(tmp_path, monkeypatch, capsys):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setenv("MMSID_CACHE", str(tmp_path))
    assert main(["detect", str(SAMPLE / "test")]) == 2
    assert "Cannot fetch the backbone facebook/dinov2-small" in capsys.readouterr().err
    monkeypatch.setitem(mmsid.apis.demo.__globals__, "demo", lambda work_dir: "report.html")
    assert main(["demo"]) == 0
    assert "Not scored. Cannot fetch the backbone" in capsys.readouterr().out
