import enum
import sys
from types import SimpleNamespace
from unittest import mock

import cv2
import huggingface_hub
import numpy as np
import pytest

from mmsid import InputError
from mmsid.faces import RetinaFace, YuNet, build_detector, extract_faces
from mmsid.io.face_crops import Settings
from tests.faces.videos import MODEL, POINTS, SHARED, needs_shared


@pytest.fixture(scope="module")
def yunet():
    return YuNet(MODEL)


@pytest.fixture(scope="module")
def signer():
    """A real frame, and its face as OpenCV's own call finds it."""
    frame = cv2.VideoCapture(str(SHARED / "clips/asl-milk_01.mp4")).read()[1]
    row = cv2.FaceDetectorYN.create(str(MODEL), "", (640, 480)).detect(frame)[1][0]
    return frame[..., ::-1], row


@pytest.fixture
def hub(monkeypatch):
    """The download of a hub whose cache is empty."""
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download := mock.Mock())
    return download


@needs_shared
@pytest.mark.parametrize(
    ("size", "width"),
    [
        *[((640, 480), 50), ((1920, 1080), 60), ((1080, 1920), 60), ((3840, 2160), 60)],
        *[((1280, 720), 200), ((640, 640), 450), ((3000, 4000), 2000)],
    ],
)
def test_small_faces_and_close_ups_are_found_in_place(yunet, signer, size, width):
    frame, row = signer
    scale = width / row[2]
    shift = np.array(size) / 2 - scale * (row[:2] + row[2:4] / 2)
    image = cv2.warpAffine(frame, np.column_stack([scale * np.eye(2), shift]), size)
    [face] = [face for face in yunet(image) if face.score > 0.8]
    expected = row[4:14].reshape(5, 2) * scale + shift
    assert np.linalg.norm(face.points - expected, axis=1).mean() < 0.08 * width


@needs_shared
@pytest.mark.parametrize(
    ("clip", "people"),
    [("asl-want", 1), ("face-demographics-walking-and-pause", 3), ("bottle-detection", 0)],
)
def test_real_clips_give_a_track_for_each_person(yunet, clip, people):
    record, _ = extract_faces(SHARED / f"clips/{clip}_01.mp4", yunet, Settings(frames=25))
    assert [len(track) for track in record.tracks] == [25] * people


@needs_shared
@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (33, 17)])
def test_an_odd_shape_has_no_face(yunet, shape):
    assert yunet(np.zeros((*shape, 3), np.uint8)) == []


@needs_shared
def test_the_least_score_is_obeyed(signer):
    frame, row = signer
    assert len(YuNet(MODEL, row[14] - 0.01)(frame)) == 1
    assert YuNet(MODEL, row[14] + 0.01)(frame) == []


@needs_shared
def test_the_default_is_the_makers_file(hub):
    hub.return_value = str(MODEL)
    assert YuNet().weights == "8f2383e4dd3c"
    hub.assert_called_once_with("opencv/face_detection_yunet", MODEL.name)


def test_a_download_with_another_hash_is_refused(hub, tmp_path):
    (tmp_path / "a.onnx").write_bytes(b"changed")
    hub.return_value = str(tmp_path / "a.onnx")
    with pytest.raises(InputError, match="does not have the SHA-256"):
        YuNet()


def test_offline_the_message_says_what_to_fetch_and_how_to_pass_it(hub):
    hub.side_effect = OSError("offline")
    with pytest.raises(
        InputError, match=f"{MODEL.name}.*opencv/face_detection_yunet.*--face-model"
    ):
        YuNet()


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs"])
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "a.onnx").write_bytes(content)
    with pytest.raises(InputError, match="not a YuNet model"):
        YuNet(tmp_path / "a.onnx")


def test_the_detectors_resolve_from_mmengines_registry():
    from mmengine.registry import TASK_UTILS

    assert TASK_UTILS.get("mmsid.YuNet") is YuNet
    assert TASK_UTILS.get("mmsid.RetinaFace") is RetinaFace


def test_retinaface_without_its_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "uniface", None)
    with pytest.raises(InputError, match=r"mmsid\[retinaface\]"):
        build_detector("mmsid.RetinaFace")


def test_retinaface_hands_bgr_to_its_package(monkeypatch):
    package = mock.Mock()
    package.constants.RetinaFaceWeights = enum.Enum("Weights", {"RESNET50": "retinaface_r50"})
    detect = package.detection.RetinaFace.return_value.detect
    detect.return_value = [SimpleNamespace(bbox=np.arange(4), landmarks=POINTS, confidence=0.9)]
    monkeypatch.setitem(sys.modules, "uniface", package)
    [face] = build_detector("retinaface")(np.array([[(1, 2, 3)]], np.uint8))
    assert detect.call_args.args[0].tolist() == [[[3, 2, 1]]]
    assert (face.box.tolist(), face.score) == ([0, 1, 2, 3], 0.9)
    with pytest.raises(InputError, match="one of retinaface_r50"):
        RetinaFace("weights.onnx")
