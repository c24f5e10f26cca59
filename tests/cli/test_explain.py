import json
import socket
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from mmsid import InputError, apis, models
from mmsid.cli import main
from mmsid.faces import extract_faces
from mmsid.io.face_crops import Settings
from mmsid.scoring import attending
from mmsid.scoring.attending import Attender
from mmsid.scoring.card import Card, Step
from mmsid.visualization import averages
from tests import pictures, plain, trees, video_trees
from tests.faces import videos


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a download began"))


@pytest.fixture(scope="module")
def xception(tmp_path_factory):
    """The reference network, our reading of its weights, and what that has said."""
    network, path = plain.seed_weights(plain.xception()), tmp_path_factory.mktemp("acmf") / "x.pth"
    torch.save(network.state_dict(), path)
    said = []
    return network, Attender(path, "cpu", None, False, said.append), said


def explain(*arguments, out, status=0):
    assert main(["explain", *map(str, arguments), "--out", str(out)]) == status
    return json.loads((out / "explain.json").read_text())


def reference_grad_cam(paths):
    """SAFE's mean map. The reference looks for its layer under Xception's name."""
    network = plain.seed_weights(plain.safe())
    vars(network)["conv3"] = network.layer2
    return plain.mean_attention(network, torch.stack([*map(plain.load, paths)])).detach().numpy()


def test_namesakes_get_a_figure_each_and_broken_files_a_line(tmp_path, capsys):
    name = "$x^{$ 猫" + "n" * 235 + ".png"
    first, second = (trees.image(tmp_path / folder / name) for folder in "ab")
    (broken := tmp_path / "broken.jpg").write_text("hello")
    video_trees.raw(tmp_path / "clip")
    bad = [broken, tmp_path / "clip.mp4", tmp_path / "none.png"]
    result = explain(first, *bad, second, first, out=tmp_path / "out", status=1)
    figures = {Path(file["figure"]) for file in result["files"]}
    assert len(figures) == len(result["files"]) == 2
    assert figures == set((tmp_path / "out").glob("*.png"))
    assert (result["model"], result["overlaps"]) == (None, [])
    assert [file["path"] for file in result["broken"]] == list(map(str, bad))
    out, err = capsys.readouterr()
    assert all(str(figure) in out for figure in figures)
    assert all(text in err for text in (*map(str, bad), ": 3", "face model"))


def test_outputs_among_the_inputs_are_neither_read_nor_in_the_way(tmp_path, capsys):
    trees.folders(tmp_path, "real", "fake", count=2)
    (tmp_path / "fake/broken.png").touch()
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.png")}
    first = explain(tmp_path, out=tmp_path / "fake", status=1)
    own = [first["data_sets"][0]["figure"], tmp_path / "fake/explain.json"]
    assert explain(tmp_path, *own, out=tmp_path / "fake", status=1) == first
    assert first["data_sets"][0]["classes"]["fake"] == {"listed": 3, "used": 2, "broken": 1}
    assert all(path.read_bytes() == content for path, content in before.items())
    assert "2 of 2 real, 2 of 3 fake (--limit 200)" in capsys.readouterr().out


def test_a_data_set_of_broken_files_has_no_figure(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/a.png").touch()
    assert explain(tmp_path, out=tmp_path / "out", status=1)["data_sets"][0]["figure"] is None


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_scores_mean_maps_and_their_overlap_are_the_references(
    device, authors_safe, tmp_path, capsys, monkeypatch
):
    def fill(folder, *seeds):
        return pictures.fill(tmp_path / folder, seeds, make=lambda s: pictures.picture(s, 270, 260))

    a, b = fill("a/real", 1) + fill("a/fake", 2, 3), fill("b", 1, 3, 4)
    drawn, panels = [], averages.overlap_panels
    monkeypatch.setattr(averages, "overlap_panels", lambda *m: drawn.extend(m) or panels(*m))
    paths = [tmp_path / "a", tmp_path / "b", a[0]]
    result = explain(
        *paths, "--model", authors_safe, "--limit", 2, "--device", device, out=tmp_path / "out"
    )

    expected = reference_grad_cam(a), reference_grad_cam(b[::2])
    for means, reference in zip(drawn, expected, strict=True):
        np.testing.assert_allclose(means["grad_cam"], reference, atol=1e-4)
    first, second = (set(np.argsort(each, axis=None)[-6554:]) for each in expected)
    [pair] = result["overlaps"]
    share = 100 * len(first & second) / len(first | second)
    assert pair["overlap"] == pytest.approx(share, abs=0.1)
    assert f"{pair['overlap']:.1f}%" in capsys.readouterr().out
    real, fake = plain.seed_weights(plain.safe())(plain.load(a[0])[None])[0].tolist()
    assert result["files"][0]["logit"] == pytest.approx(fake - real, abs=1e-4)
    assert len(list((tmp_path / "out").glob("*.png"))) == 4


def test_a_crop_needs_no_detector_and_has_the_references_map(xception, tmp_path):
    network, attender, said = xception
    # The last four parts seed the noise, so none of them may be pytest's numbered folder.
    folder = video_trees.crops(tmp_path / "faces/test/real/clip", size=224, margin=0.3)
    for crop in sorted(folder.glob("*.png")):
        look = attender(str(crop))
    frames = torch.from_numpy(np.array(Image.open(crop))).permute(2, 0, 1)[None] / 255
    reference = plain.mean_attention(network, frames).detach()
    np.testing.assert_allclose(look.grad_cam, reference, atol=1e-3)
    [warning] = said
    assert "not 0.3" in warning
    with pytest.raises(InputError, match="square"):
        attender(str(pictures.save(folder / "wide.png", pictures.picture(0, 64, 80))))


def test_a_photograph_has_its_face_aligned_or_is_refused(xception, tmp_path, monkeypatch):
    monkeypatch.setattr(attending, "build_detector", videos.Squares)
    attender, scene = xception[1], videos.scene((20, 20, 50))
    look = attender(str(pictures.save(tmp_path / "face.png", scene)))
    [[crop]] = extract_faces(scene, videos.Squares(), Settings()).crops
    assert np.array_equal(look.pixels, crop)
    assert look.place["box"] == "20 20 70 70"
    with pytest.raises(InputError, match="no face"):
        attender(str(pictures.save(tmp_path / "empty.png", videos.scene())))


@pytest.mark.parametrize(
    ("backbone", "width", "layer"),
    [
        (models.FreqNet, 512, "backbone.layer2"),
        (models.ResNet50, 2048, "backbone.layer4"),
        (lambda: models.ViT("vit_tiny_patch16_224", 64), 192, None),
    ],
)
def test_other_backbones_use_their_last_stage_or_say_that_they_have_no_map(
    authors_safe, monkeypatch, tmp_path, backbone, width, layer
):
    restored = attending.restore(authors_safe)
    restored.model.backbone, restored.model.head = backbone().eval(), models.SIDHead(width)
    restored = restored._replace(card=Card("images", (Step((64, 64)),)))
    monkeypatch.setattr(attending, "restore", lambda path: restored)
    with nullcontext() if layer else pytest.raises(InputError, match="has no Grad-CAM"):
        attender = Attender(authors_safe, "cpu", None, False, print)
        assert attender.layer == layer
        assert np.ptp(attender(str(trees.image(tmp_path / "a.png"))).grad_cam) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 0}, "--limit"),
        ({"window": 1}, "--window"),
        ({"mask_ratio": float("nan")}, "--mask-ratio"),
        ({"split": "all"}, "--split"),
        ({"aligned": True}, "need --model"),
        ({"model": "none.pth"}, "neither a file"),
        ({"out": "a.png"}, "is a file"),
        ({"paths": "none.png"}, "no file or folder"),
        ({"paths": "empty"}, "no images"),
    ],
)
def test_a_wrong_call_is_named_and_writes_nothing(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    before = {trees.image(tmp_path / "a.png"), tmp_path / "empty"}
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        apis.explain(**{"paths": "a.png"} | options)
    assert set(tmp_path.rglob("*")) == before
