"""The whole recipe, on a tiny transformer that a stand-in for the hub lends."""

import contextlib
import io
import json
import os
import shutil

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from diffusers import AutoencoderKL
from PIL import Image
from safetensors.torch import load_file, save_file
from sklearn.metrics import roc_auc_score

import mmsid
from mmsid import InputError
from mmsid.apis.retrain import _calibration, _make_pairs
from mmsid.cli import main
from mmsid.datasets.parts import plan_parts
from mmsid.engine.checkpoint import Checkpoint
from mmsid.errors import DownloadError, ImageError
from mmsid.io.pairs import list_pairs
from mmsid.models.autoencoders import RoundTrip
from tests import runs, trees

OPTIONS = [
    *("model.backbone.name=test_vit", "model.backbone.img_size=32", "model.backbone.layers=[1]"),
    *("model.head.in_channels=64", "train_cfg.max_epochs=1", "train_dataloader.num_workers=0"),
    *("train_dataloader.dataset.pipeline.3.size=48", "train_dataloader.dataset.pipeline.8.size=32"),
    *("test_dataloader.dataset.pipeline.1.size=64", "optim_wrapper.optimizer.lr=0.01"),
]


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    """Reals of noise and fakes of faint noise, from two sources a class."""
    top, rng = tmp_path_factory.mktemp("retrain"), np.random.default_rng(0)
    for split, count in (("train", 14), ("val", 11)):
        for name, spread in (("real", 256), ("fake", 64)):
            for number in range(2 * count):
                path = top / "data" / split / name / f"{name}{number % 2}" / f"{number}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(rng.integers(spread, size=(64, 64, 3), dtype=np.uint8)).save(path)
    torch.manual_seed(0)
    AutoencoderKL(
        block_out_channels=(4,), norm_num_groups=2, mid_block_add_attention=False
    ).save_pretrained(top / "vae")
    vit = timm.create_model("test_vit", img_size=64, num_classes=0)
    save_file(vit.state_dict(), top / "hub.safetensors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: top / "hub.safetensors")
        yield top


def retrain(top, *more, data="data", work="work"):
    command = ["retrain", top / data, "--work-dir", top / work, "--autoencoder", top / "vae"]
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = main([*map(str, command), "--folds", "2", "--cfg-options", *OPTIONS, *more])
    return status, out.getvalue()


@pytest.fixture(scope="module")
def model(top):
    status, out = retrain(top)
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()[-3:]] == ["fold_0", "fold_1", "val"]
    return top / "work/sturdy.safetensors"


def test_each_fold_lacks_one_source_of_each_class_and_no_run_sees_val(top, model):
    def folders(name):
        return {tuple(r["path"].split("/")[-4:-1]) for r in runs.rows(top / f"work/{name}.csv")}

    every = {("train", name, f"{name}{n}") for name in ("real", "fake") for n in (0, 1)}
    assert folders("final") == every == folders("fold_0") ^ folders("fold_1")
    [log] = (top / "work/fold_0").glob("*/*.log")
    assert "28 real and 28 fake" in log.read_text(), "14 images and 14 pairs, of 28."


def test_the_small_file_scores_as_the_whole_checkpoint_over_its_temperature(top, model):
    files = sorted((top / "data/val").rglob("?.png"))
    small, whole = (
        np.array([row["logit"] for row in mmsid.SIDInferencer(path)(files)])
        for path in (model, top / "work/final/epoch_1.pth")
    )
    temperature = Checkpoint.read(model).meta["calibration"]["temperature"]
    assert np.ptp(whole) > 0.01
    assert small * temperature == pytest.approx(whole, abs=1e-4)


def test_the_thresholds_and_the_auc_are_those_of_all_held_out_scores():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    parts = {n: (labels, rng.normal(2 * labels[:, None], 1 + n, (2000, 2))) for n in (0, 1)}
    found = _calibration(parts)
    logits = np.hstack([own for _, own in parts.values()]) / found["temperature"]
    assert (logits[labels == 0] > found["fake_above"]).mean() == pytest.approx(0.02, abs=5e-4)
    assert (logits[labels == 1] <= found["real_up_to"]).mean() == pytest.approx(0.10, abs=5e-4)
    assert found["auc"][1][1] == pytest.approx(100 * roc_auc_score(labels, parts[1][1][:, 1]))


def test_a_run_that_stopped_between_epochs_goes_on_to_the_same_model(top, tmp_path, monkeypatch):
    rows = [f"{p};{p.parts[-3]};{p.parts[-4]}" for p in sorted((top / "data").rglob("*.png"))]
    (data := tmp_path / "m.csv").write_text("\n".join(["Path;Label;Split", *rows]))
    more = ("train_cfg.max_epochs=2", "--folds", "0")
    monkeypatch.setitem(_calibration.__globals__, "FPR", 0.1)  # Val is small.
    assert retrain(top, *more, data=data, work=tmp_path / "w")[0] == 0
    whole = load_file(shutil.move(tmp_path / "w/sturdy.safetensors", tmp_path))
    (tmp_path / "w/final/epoch_2.pth").unlink()
    first = (tmp_path / "w/final/epoch_1.pth").stat().st_mtime_ns
    assert retrain(top, *more, data=data, work=tmp_path / "w")[0] == 0
    assert (tmp_path / "w/final/epoch_1.pth").stat().st_mtime_ns == first
    torch.testing.assert_close(load_file(tmp_path / "w/sturdy.safetensors"), whole, rtol=0, atol=0)


@pytest.mark.parametrize("spoil", ["image", "autoencoder"])
def test_pairs_left_from_other_images_or_settings_are_refused(top, model, tmp_path, capsys, spoil):
    pairs = shutil.copytree(top / "work/pairs", tmp_path / "pairs")
    if spoil == "image":
        shutil.copy(pairs / "real/real0/2.png.png", left := pairs / "real/real0/0.png.png")
    else:
        (pairs / "fake/vae").rename(left := pairs / "fake/older")
    assert retrain(top, work=tmp_path)[0] == 2
    assert f"Delete {left}" in capsys.readouterr().err


def test_a_real_that_the_autoencoder_cannot_take_is_no_stale_pair(top, tmp_path, monkeypatch):
    batch, said = RoundTrip.batch, []

    def only_squares(trip, crops):
        if crops[0].shape != (64, 64, 3):
            raise ImageError("it takes no such size")
        return batch(trip, crops)

    monkeypatch.setattr(RoundTrip, "batch", only_squares)
    reals = [tmp_path / "square.png", tmp_path / "wide.png"]
    for real, width in zip(reals, (64, 80), strict=True):
        Image.new("RGB", (width, 64), "teal").save(real)
    _make_pairs(reals, tmp_path, tmp_path / "out", [top / "vae"], 80, print, said.append)
    assert any("wide.png" in line and "no such size" in line for line in said)
    assert [os.path.basename(real) for real, _ in list_pairs(tmp_path / "out")] == [
        "square.png.png"
    ]


def test_a_mistyped_setting_does_not_lock_the_folder(top, model, tmp_path, capsys):
    shutil.copytree(top / "work/pairs", tmp_path / "pairs")
    for name in ("one", "two"):
        assert retrain(top, f"model.backbone.{name}=1", work=tmp_path)[0] == 2
        assert f"'{name}'" in capsys.readouterr().err


def test_no_file_is_on_both_sides_by_a_link(top, tmp_path):
    data = shutil.copytree(top / "data", tmp_path / "data")
    (data / "train/real/real1/link.png").symlink_to(data / "train/real/real0/0.png")
    for part in plan_parts(data, 2, None, {}, print):
        files = [os.path.realpath(row.path) for row in part.seen + part.unseen]
        assert len(set(files)) == len(files) == (100 if part.name == "final" else 56)
    (data / "val/real/link.png").symlink_to(data / "train/real/real0/0.png")
    with pytest.raises(InputError, match="share no file"):
        plan_parts(data, 2, None, {}, print)


@pytest.mark.parametrize("name", ["a\\b.png", os.fsdecode(b"\xe9.png")])
def test_a_name_that_no_manifest_can_hold_is_refused_at_once(top, tmp_path, name):
    data = shutil.copytree(top / "data", tmp_path / "data")
    shutil.copy(data / "train/real/real0/0.png", data / "train/real/real0" / name)
    with pytest.raises(InputError, match="Rename"):
        plan_parts(data, 2, None, {}, print)


def test_the_small_file_holds_no_frozen_weight_and_no_path(top, model):
    names = {
        name.rpartition(".")[2] for name in load_file(model) if name.startswith("backbone.vit")
    }
    assert names == {"down", "up", "pos_embed"}
    assert str(top).encode() not in model.read_bytes()


def test_a_second_call_trains_nothing_and_other_settings_are_refused(top, model, capsys):
    before, last = model.read_bytes(), top / "work/final/epoch_1.pth"
    written = last.stat().st_mtime_ns
    assert retrain(top)[0] == 0
    assert retrain(top, "optim_wrapper.optimizer.lr=0.1")[0] == 2
    assert "holds a run on other data or with other settings" in capsys.readouterr().err
    assert (model.read_bytes(), last.stat().st_mtime_ns) == (before, written)


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (("train/real", "train/fake"), "no val images"),
        (("train/real", "val/real", "val/fake"), "no fake images"),
        (("train/real", "train/fake", "val/real", "val/fake"), "need 35 held-out real"),
    ],
)
def test_data_that_will_not_do_is_refused_before_any_work(top, tmp_path, capsys, folders, message):
    trees.folders(tmp_path / "data", *folders, count=2)
    assert retrain(top, data=tmp_path / "data", work=tmp_path / "work")[0] == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_calibrating_gives_a_checkpoint_that_needs_no_hub(top, model, tmp_path, monkeypatch):
    mmsid.apis.calibrate(model, top / "data", tmp_path / "mine.pth", fpr=0.2, miss=0.2)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: 1 / 0)
    mine = mmsid.get_model(tmp_path / "mine.pth").state_dict()
    assert all(mine[k].equal(v) for k, v in load_file(model).items() if k.startswith("backbone"))
    with pytest.raises(DownloadError, match="Cannot fetch the backbone facebook/dinov2-small"):
        mmsid.get_model(model)


def test_a_changed_weight_of_ours_or_of_the_hubs_is_refused(top, model, tmp_path, monkeypatch):
    content = bytearray(model.read_bytes())
    content[-3] ^= 1
    (tmp_path / "bad.safetensors").write_bytes(content)
    with pytest.raises(InputError, match="is damaged"):
        mmsid.get_model(tmp_path / "bad.safetensors")
    lent = load_file(shutil.copy(top / "hub.safetensors", tmp_path))
    save_file(lent | {"cls_token": lent["cls_token"] + 1}, other := tmp_path / "other.safetensors")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: other)
    with pytest.raises(InputError, match="cached copy of facebook/dinov2-small"):
        mmsid.get_model(model)


@pytest.mark.parametrize("change", [{"repository": "someone/else"}, {"revision": "main"}])
def test_a_file_cannot_choose_what_is_downloaded(model, tmp_path, monkeypatch, change):
    meta = Checkpoint.read(model).meta
    meta["borrows"] |= change
    save_file(load_file(model), tmp_path / "m.safetensors", {"meta": json.dumps(meta)})
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: 1 / 0)
    with pytest.raises(InputError, match="a backbone that this mmsid does not fetch"):
        mmsid.get_model(tmp_path / "m.safetensors")
