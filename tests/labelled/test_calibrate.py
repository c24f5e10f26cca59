"""What a calibrated checkpoint holds, and that every other command obeys it."""

import shutil
from collections import Counter

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from mmsid import InputError, SIDInferencer, apis
from mmsid.apis.export import export
from mmsid.cli import main
from mmsid.engine.checkpoint import Checkpoint
from mmsid.io.images import ImageInfo, read_image
from mmsid.scoring.faces import FaceScorer
from mmsid.scoring.labelled import LabelledScorer
from mmsid.scoring.restore import restore
from tests import runs, video_trees

LOOSE = {"fpr": 0.3, "miss": 0.3, "confidence": 0.9, "device": "cpu"}  # One error in twelve
FEW = {"fpr": 0.6, "miss": 0.6, "confidence": 0.8, "device": "cpu"}  # Two cases, no error


def detected(model, folder, column="logit"):
    return [row[column] for row in SIDInferencer(model, device="cpu")(folder)]


@pytest.fixture
def calibrated(model, data, tmp_path):
    return tmp_path / "new.pth", apis.calibrate(model, data, tmp_path / "new.pth", **LOOSE)


def test_detect_obeys(model, data, calibrated):
    path, result = calibrated
    before, after = (np.array(detected(each, data / "val")) for each in (model, path))
    assert abs(np.log(result["temperature"])) > 0.1
    assert after == pytest.approx(before / result["temperature"], abs=1e-4)
    for kind, wrong in (("real", "fake"), ("fake", "real")):
        verdicts = Counter(detected(path, data / "val" / kind, "verdict"))
        assert verdicts == result["verdicts"][kind]
        assert verdicts[wrong] == 1
        assert verdicts["unsure"] > 0


def test_export_obeys(data, calibrated, tmp_path):
    export(calibrated[0], tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    meta = session.get_modelmeta().custom_metadata_map
    rows = SIDInferencer(calibrated[0], device="cpu")(data / "val")
    pixels = np.stack([Image.open(row["path"]) for row in rows])
    scores, logits = session.run(["score", "logit"], {"images": pixels})
    fake, real = (float(meta[f"{name}_logit_threshold"]) for name in ("fake", "real"))
    sides = [logits > fake, logits <= real]
    verdicts = np.select(sides, ["fake", "real"], "unsure")
    assert verdicts.tolist() == [row["verdict"] for row in rows]
    assert scores == pytest.approx([row["score"] for row in rows], abs=1e-5)


def test_calibrating_twice_changes_nothing(data, calibrated, tmp_path):
    (path, first), again = calibrated, tmp_path / "again.pth"
    second = apis.calibrate(path, data, again, **LOOSE)
    for name in ("temperature", "fake_above", "real_up_to"):
        assert second[name] == pytest.approx(first[name], abs=1e-4)
    assert detected(again, data / "test") == pytest.approx(detected(path, data / "test"), abs=1e-4)


def test_reals_alone_keep_the_scores_and_never_say_real(data, calibrated, tmp_path):
    (path, first), again = calibrated, tmp_path / "again.pth"
    second = apis.calibrate(path, data / "val" / "real", again, **LOOSE)
    assert second["fake_above"] == pytest.approx(first["fake_above"], abs=1e-4)
    assert runs.same_weights(path, again)
    assert set(detected(again, data / "test", "verdict")) == {"fake", "unsure"}


def test_the_authors_weights_become_ours(authors_safe, data, tmp_path):
    out = tmp_path / "new.pth"
    result = apis.calibrate(authors_safe, data, out, reals_only=True, **LOOSE)
    assert restore(out).card.thresholds == (result["fake_above"], None)
    assert restore(out).card.steps == restore(authors_safe).card.steps
    assert runs.same_weights(authors_safe, out)


def test_training_neither_resumes_from_it_nor_inherits_its_thresholds(data, calibrated, tmp_path):
    options = {"train_cfg.max_epochs": 1, "train_dataloader.dataset.indices": 2}
    with pytest.raises(InputError, match="no mmsid training state"):
        apis.train(runs.tiny(data, tmp_path / "a", options), resume=calibrated[0])
    cfg = runs.tiny(data, tmp_path / "b", options | {"load_from": str(calibrated[0])})
    apis.train(cfg, validate=False)
    assert "calibration" not in Checkpoint.read(tmp_path / "b" / "epoch_1.pth").meta


def test_too_few_images_are_refused_before_scoring(model, data, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(LabelledScorer, "score")
    assert main(["calibrate", str(model), str(data), "--out", str(tmp_path / "x.pth")]) == 2
    message = capsys.readouterr().err
    assert f"needs 149 real images, and {data} has 12." in message
    assert "needs 59 fake images" in message
    assert not list(tmp_path.iterdir())


def test_broken_files_and_links_do_not_count(model, data, tmp_path, capsys):
    root = shutil.copytree(data / "val", tmp_path / "mine")
    (root / "real" / "0.png").write_bytes(b"no image")
    (root / "real" / "link.png").symlink_to("1.png")
    call = ["calibrate", str(model), str(root), "--out", str(tmp_path / "x.pth"), "--miss", "0.3"]
    assert main([*call, "--fpr", "0.225"]) == 2  # It needs twelve.
    assert "0.png (not an image in a known format), leave 11" in capsys.readouterr().err
    assert main([*call, "--fpr", "0.3"]) == 1
    out, err = capsys.readouterr()
    assert "11 real images" in out
    assert "at most 30% of reals" in out
    assert "0.png: not an image" in err


def test_no_file_is_replaced_unasked(model, data, tmp_path):
    (link := tmp_path / "link.pth").symlink_to(model)
    (old := tmp_path / "old.pth").write_text("old")
    for out, options, message in [
        (model, {"overwrite": True}, "overwrite the input"),
        (link, {"overwrite": True}, "overwrite the input"),
        (old, {}, "Pass --overwrite"),
        (old / "new.pth", {}, "is not a folder"),
        (tmp_path / "new.onnx", {}, "ends in .pth"),
        (tmp_path / "new.pth", {"fpr": 2}, "share between 0 and 1"),
        (tmp_path / "new.pth", {"confidence": float("nan")}, "share between 0 and 1"),
    ]:
        with pytest.raises(InputError, match=message):
            apis.calibrate(model, data, out, **LOOSE | options)
    assert old.read_text() == "old"
    apis.calibrate(model, data, old, overwrite=True, **LOOSE)
    assert Checkpoint.read(old).meta["calibration"]["fpr"] == 0.3


def test_crossed_thresholds_are_not_loaded(calibrated):
    content = torch.load(calibrated[0])
    content["meta"]["calibration"]["real_up_to"] = 99.0
    torch.save(content, calibrated[0])
    with pytest.raises(InputError, match="thresholds cross"):
        restore(calibrated[0])


@pytest.mark.parametrize(("adapt", "mode"), [(True, "FAC (paper)"), (False, "none")])
def test_a_face_models_threshold_is_of_videos_as_detect_scores_them(
    face_model, clips, tmp_path, monkeypatch, adapt, mode
):
    def find(self, folder):
        tracks = [np.stack([read_image(crop) for crop in sorted(folder.glob("*.png"))])]
        return ImageInfo("", 64, 64, None), tracks, [{}, {}]

    out = tmp_path / "new.pth"
    result = apis.calibrate(face_model, clips, out, adapt=adapt, reals_only=True, **FEW)
    monkeypatch.setattr(FaceScorer, "_find", find)
    inferencer = SIDInferencer(out, device="cpu", aligned=True)
    outcomes = inferencer._score(sorted((clips / "real").iterdir()))
    assert {each.details["adaptation"] for each in outcomes} == {result["adaptation"]} == {mode}
    highest = max(each.logit for each in outcomes)
    assert 0 < result["fake_above"] - highest < (0.011 if adapt else 0.00011) * (4 + abs(highest))
    maps = [torch.load(each)["attention"]["backbone.layer2.3"] for each in (face_model, out)]
    assert torch.equal(*maps)


def test_a_videos_most_suspicious_face_decides(face_model, clips, tmp_path):
    result = apis.calibrate(face_model, clips, tmp_path / "new.pth", adapt=False, **FEW)
    assert result["verdicts"]["fake"] == {"fake": 2, "unsure": 0, "real": 0}
    assert result["real_up_to"] == result["fake_above"]
    assert [file["error"] for file in result["broken"]] == ["no face was found"]


@pytest.mark.parametrize(("name", "value"), [("margin", 0.77), ("size", 48), ("frames", 4)])
def test_crops_that_detect_would_not_make_are_refused(face_model, tmp_path, name, value):
    root = video_trees.plain(tmp_path / "crops", 2, **{name: value})
    with pytest.raises(InputError, match=f"--{name} {value}, not"):
        apis.calibrate(face_model, root, tmp_path / "new.pth", **FEW)
