"""A stress test against detect on perturbed files, and scikit-learn."""

import json
import shutil
import weakref

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score

from mmsid import InputError, SIDInferencer, apis
from mmsid.cli import main
from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction
from mmsid.scoring import labelled


def check(rates, labels, logits):
    called = np.array(logits) > 0
    assert rates["auc"] == pytest.approx(100 * roc_auc_score(labels, logits))
    assert rates["mean"]["ap"] == pytest.approx(100 * average_precision_score(labels, logits))
    assert rates["balanced_acc"] == pytest.approx(100 * balanced_accuracy_score(labels, called))
    assert rates["fake_acc"] == pytest.approx(100 * called[np.array(labels) == 1].mean())


def test_a_point_is_what_detect_gives_on_the_perturbed_uploads(model, data, tmp_path):
    result = apis.stress(model, data, sweeps=["jpeg", "rescale"], device="cpu")
    inferencer, files = SIDInferencer(model, device="cpu"), sorted(data.glob("test/*/*.png"))
    labels = [int(file.parent.name == "fake") for file in files]
    clean = [row["logit"] for row in inferencer(files)]
    check(result["clean"], labels, clean)
    rows = map(Prediction, map(str, files), labels, [data.name] * 24, clean)
    assert result["clean"]["auc_ci"] == summarize(list(rows))["all"]["auc_ci"]
    jpeg, rescale = (sweep["points"] for sweep in result["sweeps"])
    for point in jpeg[::3]:
        uploads = [tmp_path / f"{number}.jpg" for number in range(24)]
        for file, upload in zip(files, uploads, strict=True):
            Image.open(file).save(upload, quality=point["strength"])
        check(point, labels, [row["logit"] for row in inferencer(uploads)])
    assert jpeg[-1]["balanced_acc"] < result["clean"]["balanced_acc"]
    assert [point["padded"] for point in rescale] == [24, 24, 0, 0, 0, 0]


def test_each_image_is_decoded_once_and_let_go(model, data, monkeypatch):
    read, seen, held, steps = labelled.read_image, [], [], []

    def watched(path):
        held.append(sum(pixels() is not None for _, pixels in seen))
        seen.append((path, weakref.ref(img := read(path))))
        return img

    monkeypatch.setattr(labelled, "read_image", watched)
    options = {"sweeps": ["noise", "mask8"], "limit": 10, "device": "cpu"}
    result = apis.stress(model, data, workers=2, progress=lambda *at: steps.append(at), **options)
    assert len({path for path, _ in seen}) == len(seen) == 10
    assert max(held) <= 2
    assert steps[-1] == (10, 10)
    assert (result["real"], result["fake"]) == (5, 5)
    assert result == apis.stress(model, data, workers=1, **options)


def test_the_command_names_broken_files_and_keeps_a_tests_report(model, data, tmp_path, capsys):
    root, out = shutil.copytree(data / "test", tmp_path / "mine"), tmp_path / "out"
    (root / "real" / "0.png").write_bytes(b"")
    call = ["stress", str(model), str(root), "--out", str(out), "--limit", "6", "--sweeps"]
    assert main([*call, "blur,mask64"]) == 1
    table, err = capsys.readouterr()
    assert "0.png: the file is empty" in err
    assert table.splitlines()[0] == "2 real and 3 fake images"
    stored = json.loads((out / "stress.json").read_text())
    assert len(table.splitlines()) == 3 + (1 + 8) + (1 + 5)
    assert table.split("clean")[1].split()[0] == f"{stored['clean']['balanced_acc']:.1f}"
    assert stored["model"] == SIDInferencer(model, device="cpu").name
    assert [sweep.get("series") for sweep in stored["sweeps"]] == [None, "64 px"]
    assert "Gaussian blur" in (out / "report.html").read_text()

    main([*call, "noise"])
    assert "Gaussian noise" in (out / "report.html").read_text()
    (out / "report.html").write_text("a test's")
    main([*call, "noise"])
    assert (out / "report.html").read_text() == "a test's"
    assert "Gaussian noise" in (out / "stress.html").read_text()
    assert "stress.html" in capsys.readouterr().err


def test_a_face_model_is_measured_on_videos(face_model, clips, tmp_path):
    options = {"sweeps": "brightness", "adapt": False, "device": "cpu"}
    result = apis.stress(face_model, clips, out=tmp_path, **options)
    inferencer = SIDInferencer(face_model, device="cpu", aligned=True, adapt=False)

    def logit(video, factor):
        faces = [sorted(video.glob(f"face{number}_*.png")) for number in (0, 1)]
        faces = [[Image.open(c).point(lambda v: int(v * factor)) for c in face] for face in faces]
        return max(np.mean([row["logit"] for row in inferencer(face)]) for face in faces if face)

    videos = sorted(clips.glob("*/[0-9]*"), reverse=True)
    for point in result["sweeps"][0]["points"]:
        check(point, [0, 0, 1, 1], [logit(video, point["strength"]) for video in videos])
    assert (result["unit"], result["real"], result["fake"]) == ("videos", 2, 2)
    assert [file["error"] for file in result["broken"]] == ["no face was found"]


@pytest.mark.parametrize(
    ("part", "options", "message"),
    [
        ("test/real", {}, "no fake images"),
        ("missing", {}, "does not exist"),
        ("", {"limit": 1}, "--limit"),
        ("", {"seed": -1}, "--seed"),
        ("", {"out": __file__}, "is not a folder"),
    ],
)
def test_a_wrong_call_gets_a_message(model, data, part, options, message):
    with pytest.raises(InputError, match=message):
        apis.stress(model, data / part, device="cpu", **options)
