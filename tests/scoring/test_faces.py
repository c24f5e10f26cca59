"""Scoring videos and photographs with a face model."""

import csv
import io
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from mmsid import InputError, SIDInferencer, apis
from mmsid.apis.export import export
from mmsid.cli import main
from mmsid.faces import extract_folder
from mmsid.io.face_crops import Settings
from mmsid.scoring.onnx_runtime import OnnxRuntime
from tests import face_runs, plain, runs, video_trees
from tests.faces import videos

SETTINGS = Settings(margin=0.25, detector=videos.SQUARES)
RED, GREEN = (10, 20, 40), (100, 30, 50)


def scene(number, red=None, green=None):
    """Squares for faces, under a blue texture that differs from frame to frame."""
    frame = videos.scene(red, green)
    frame[..., 2] = (
        np.random.default_rng(number).integers(256, size=(12, 20)).repeat(8, 0).repeat(8, 1)
    )
    return frame


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It has an attention map, and its crops have an unusual margin."""
    data = video_trees.plain(tmp_path_factory.mktemp("data"), size=224, margin=SETTINGS.margin)
    apis.train(face_runs.tiny(data, work := tmp_path_factory.mktemp("work")))
    return work / "best.pth"


@pytest.fixture(scope="module")
def uploads(tmp_path_factory):
    root = tmp_path_factory.mktemp("uploads") / "real"
    videos.write(root / "one.mp4", [scene(n, RED) for n in range(4)])
    videos.write(root / "two.mp4", [scene(n, RED, GREEN if n else None) for n in range(5)])
    videos.write(root / "nobody.mp4", [scene(n) for n in range(3)])
    (root / "broken.mp4").write_bytes((root / "one.mp4").read_bytes()[:900])
    Image.fromarray(scene(0, RED, GREEN)).save(root / "photo.png")
    Image.fromarray(scene(0)).save(root / "wall.png")
    return root


@pytest.fixture(scope="module")
def crops(uploads, tmp_path_factory):
    extract_folder(uploads.parent, out := tmp_path_factory.mktemp("crops"), SETTINGS, workers=1)
    return out


@pytest.fixture
def squares(monkeypatch):
    monkeypatch.setattr("mmsid.faces.build_detector", videos.Squares)


@pytest.fixture
def detect(model, capfd):
    """``detect(*arguments)`` gives the exit status, the rows by file name, and the messages."""

    def run(*arguments, model=model):
        capfd.readouterr()
        status = main(["detect", *map(str, arguments), "--model", str(model), "--device", "cpu"])
        out, err = capfd.readouterr()
        rows = {row["path"].rpartition("/")[2]: row for row in csv.DictReader(io.StringIO(out))}
        return status, rows, err

    return run


def by_face(predictions, video):
    """The logit of each frame of each face, as a test run wrote them."""
    faces = {}
    for row in runs.rows(predictions):
        if row["video"] == f"real/{video}":
            faces.setdefault(int(row["face"] or 0), []).append(float(row["logit"]))
    return faces


@pytest.mark.usefixtures("squares")
def test_detect_gives_a_test_runs_scores_with_and_without_fac(
    detect, model, uploads, crops, tmp_path
):
    scores = []
    for options, flags, name in (
        (face_runs.NO_FAC, ["--no-adapt"], "none"),
        (face_runs.fac("paper"), [], "FAC (paper)"),
    ):
        predictions, rows = (
            face_runs.scored(crops, model, tmp_path, options),
            detect(uploads, *flags)[1],
        )
        for video, count in (("one.mp4", 1), ("two.mp4", 2), ("photo.png", 2)):
            faces, row = by_face(predictions, video), rows[video]
            face = max(faces, key=lambda face: np.mean(faces[face]))
            assert float(row["logit"]) == pytest.approx(np.mean(faces[face]), abs=1e-6)
            found = [int(row[column]) for column in ("faces", "face", "crops")]
            assert found == [count, face, len(faces[face])]
            assert (row["adaptation"], row["model"].endswith("+no-adapt")) == (name, bool(flags))
        scores.append(float(rows["two.mp4"]["logit"]))
    assert scores[0] != pytest.approx(scores[1], abs=1e-4)


@pytest.mark.usefixtures("squares")
@pytest.mark.parametrize("suspect", [0, 1])
def test_the_most_suspicious_person_decides(model, uploads, monkeypatch, suspect):
    def colour(self, frames):
        return frames[..., suspect].mean((1, 2)), np.zeros((len(frames), 1, 1))

    monkeypatch.setattr("mmsid.scoring.network.TorchRuntime.__call__", colour)
    [row] = SIDInferencer(model, adapt=False)(uploads / "two.mp4")
    left, top, side = (RED, GREEN)[suspect]
    assert (row["face"], row["crops"]) == (suspect, 5 - suspect)
    box = list(map(int, row["box"].split()))
    assert box == pytest.approx([left, top, left + side, top + side], abs=2)


@pytest.mark.usefixtures("squares")
def test_an_input_with_no_face_or_no_frames_gets_no_score(detect, uploads, tmp_path):
    status, rows, _ = detect(uploads, "--no-adapt", "--heatmaps", tmp_path)
    failed = {name for name, row in rows.items() if row["error"]}
    assert (status, failed) == (1, {"nobody.mp4", "wall.png", "broken.mp4"})
    assert not any(rows[name][column] for name in failed for column in ("score", "verdict"))
    assert rows["nobody.mp4"]["error"] == rows["wall.png"]["error"] == "no face was found"
    assert "face" not in rows["broken.mp4"]["error"]
    assert (rows["one.mp4"]["width"], rows["one.mp4"]["height"]) == ("160", "96")
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.usefixtures("squares")
def test_a_photograph_scores_the_same_in_every_form_and_place(model, uploads, tmp_path):
    photo, exif = uploads / "photo.png", Image.Exif()
    exif[0x0112] = 6
    with Image.open(photo) as image:
        image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
        forms = [photo, uploads / "one.mp4", photo.read_bytes(), image, np.array(image)]
        rows = SIDInferencer(model)([*forms, tmp_path / "turned.png"])
    assert [row["logit"] == rows[0]["logit"] for row in rows] == [True, False, *[True] * 4]


def test_aligned_crops_need_no_detector(detect, model, uploads, crops, tmp_path):
    expected = runs.logits(face_runs.scored(crops, model, tmp_path, face_runs.NO_FAC))
    others = (uploads / "photo.png", uploads / "one.mp4")
    _, rows, err = detect(crops / "real/one.mp4", *others, "--aligned", "--no-adapt")
    assert "margin of 25%" in err
    assert "not 160x96" in rows.pop("photo.png")["error"]
    assert "leave out --aligned" in rows.pop("one.mp4")["error"]
    assert len(rows) == 4
    for row in rows.values():
        assert float(row["logit"]) == pytest.approx(expected[row["path"]], abs=1e-6)


def test_an_aligned_crop_of_another_margin_gets_no_score(model, tmp_path):
    [row] = SIDInferencer(model, aligned=True)(video_trees.crops(tmp_path / "a", tracks=(1,)))
    assert (row["score"], row["error"]) == (None, "its margin is 0.15, and the model's is 0.25")


@pytest.mark.usefixtures("squares")
def test_without_an_attention_map_it_says_so_and_does_not_adapt(detect, model, uploads, tmp_path):
    content = torch.load(model)
    del content["attention"]
    torch.save(content, tmp_path / "bare.pth")
    _, rows, err = detect(uploads / "one.mp4", model=tmp_path / "bare.pth")
    assert "no attention map" in err
    unadapted = detect(uploads / "one.mp4", "--no-adapt")[1]["one.mp4"]["logit"]
    assert (rows["one.mp4"]["adaptation"], rows["one.mp4"]["logit"]) == ("none", unadapted)


def test_the_authors_checkpoint_scores_a_crop_as_the_reference(crops, tmp_path):
    reference = plain.seed_weights(plain.xception()).eval()
    weights = reference.state_dict().items()
    state = {f"module.{name}".replace(".fc.", ".last_linear."): value for name, value in weights}
    torch.save({"model": state}, tmp_path / "theirs.pth")
    with Image.open(crops / "real/one.mp4/face0_000000.png") as image:
        crop = np.array(image)
    [row] = SIDInferencer(tmp_path / "theirs.pth", device="cpu", aligned=True)(crop)
    expected = reference(torch.from_numpy(crop).permute(2, 0, 1)[None] / 255).diff().item()
    assert (row["logit"], row["adaptation"]) == (pytest.approx(expected, abs=1e-4), "none")


def test_the_exported_graph_is_the_model_without_fac(model, photo, tmp_path):
    notes = export(model, tmp_path / "faces.onnx").notes
    assert "FAC cannot be exported" in notes[0]
    inferencer = SIDInferencer(model, device="cpu", aligned=True, adapt=False)
    graph = OnnxRuntime((tmp_path / "faces.onnx").read_bytes())
    logits, _ = graph(inferencer.card.prepare(photo())[0][None])
    assert logits[0] == pytest.approx(inferencer(photo())[0]["logit"], abs=1e-5)


def test_a_missing_face_detector_is_named(model, tmp_path):
    with pytest.raises(InputError, match=r"yunet\.onnx"):
        SIDInferencer(model, face_model=tmp_path / "yunet.onnx")


@videos.needs_shared
def test_yunet_finds_the_same_faces_for_detect_as_for_a_test(detect, model, tmp_path):
    name = "head-pose-face-detection-female_01.mp4"
    (tmp_path / "in/real").mkdir(parents=True)
    clip = shutil.copy(videos.SHARED / "clips" / name, tmp_path / "in/real")
    settings = Settings(margin=SETTINGS.margin)
    extract_folder(tmp_path / "in", tmp_path / "out", settings, str(videos.MODEL), workers=1)
    predictions = face_runs.scored(tmp_path / "out", model, tmp_path, face_runs.fac("paper"))
    status, rows, _ = detect(clip, "--face-model", videos.MODEL)
    assert (status, rows[name]["crops"]) == (0, "23")
    assert float(rows[name]["logit"]) == pytest.approx(
        np.mean(by_face(predictions, name)[0]), abs=1e-6
    )
