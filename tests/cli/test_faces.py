import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmsid.cli import main
from mmsid.faces import extract_faces
from tests.faces import videos
from tests.faces.videos import MODEL, SHARED, SQUARES, Squares, needs_shared


@pytest.fixture(autouse=True)
def _work_in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("real/a.mp4", "real/a.MKV", "fake/a.mp4"):
        videos.one_face(tmp_path / "in" / name)


def faces(*options, source="in", out="out"):
    return main(["faces", source, "--out", out, "--detector", SQUARES, *options])


def contents(root):
    files = (path for path in Path(root).rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def manifest():
    with open("out/manifest.csv", errors="surrogateescape") as file:
        return list(csv.DictReader(file))


def listed():
    return {row["video"] for row in manifest()}


def test_a_moved_video_does_not_stay_in_its_old_class(capsys):
    faces()
    Path("in/real/a.MKV").rename("in/fake/a.MKV")
    assert faces() == 2
    assert "out/real/a.MKV (now fake/a.MKV)" in capsys.readouterr().err
    Path("in/fake/a.MKV").unlink()
    assert faces() == 0
    assert "also holds 1 videos" in capsys.readouterr().err


def test_folders_are_mirrored_with_lossless_crops_and_their_labels(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")  # The progress bar is for terminals.
    Image.fromarray(videos.scene((20, 20, 40))).save("in/me.jpg")
    labels = ["List_of_testing_videos.txt", "real/metadata.json", "labels.csv", "fake/train.json"]
    for name in [*labels, "notes.txt"]:
        Path("in", name).write_text(name)
    before = contents("in")
    assert faces("--frames", "2") == 0
    folders = ["fake/a.mp4", "real/a.MKV", "real/a.mp4"]
    crops = {f"{folder}/face0_00000{frame}.png" for folder in folders for frame in (0, 5)}
    crops.add("me.jpg/face0_000000.png")
    records = {f"{folder}/faces.json" for folder in [*folders, "me.jpg"]}
    written = contents("out")
    assert written.keys() == {*crops, *records, *labels, "manifest.csv"}
    assert all(written[name] == before[name] for name in labels)
    assert sorted(row["path"] for row in manifest()) == sorted(crops)
    in_memory = extract_faces("in/fake/a.mp4", Squares()).crops[0][5]
    assert np.array_equal(Image.open("out/fake/a.mp4/face0_000005.png"), in_memory)
    assert contents("in") == before
    out, err = capsys.readouterr()
    assert "Crops: 7" in out
    assert "4/4" in err


def test_one_file_is_enough():
    assert faces("--size", "64", source="in/real/a.mp4") == 0
    assert Image.open("out/a.mp4/face0_000003.png").size == (64, 64)


def test_failures_are_reported_and_the_rest_is_done(capsys):
    odd = os.fsdecode(b"\xff.mp4")
    Path("in", odd).touch()
    Path("in/lost.mp4").symlink_to("lost.mp4")
    videos.write(Path("in/nobody.mp4"), [videos.scene()] * 4)
    for _ in range(2):
        assert faces() == 1
        failed = {row["video"]: row["path"] for row in manifest() if row["error"]}
        assert failed == {odd: "", "lost.mp4": "", "nobody.mp4": ""}
        assert len(list(Path("out").rglob("*.png"))) == 18
        out, err = capsys.readouterr()
        assert "'nobody.mp4': no face was found" in err
        assert "22 (4 without a face)" in out
    for name in failed:
        videos.one_face(Path("new.mp4")).replace(Path("in", name))
    assert faces() == 0


def test_masks_and_hidden_files_are_skipped_and_links_are_followed_without_looping():
    kept = ["Deepfakes/c23/videos/0_1.mp4", "people/masks/b.mp4"]
    for name in [
        *kept,
        "Deepfakes/masks/videos/0_1.mp4",
        "._a.mp4",
        ".cache/a.mp4",
        "../far/c.mp4",
    ]:
        videos.one_face(Path("in", name), 1)
    Path("in/linked").symlink_to("../far")
    Path("far/back").symlink_to("../in")
    Path("in/real/up").symlink_to("../..")
    assert faces() == 0
    assert listed() == {*kept, "linked/c.mp4", "real/a.mp4", "real/a.MKV", "fake/a.mp4"}


def test_an_unfinished_video_is_redone_and_a_finished_one_is_not():
    assert faces("--workers", "1") == 0
    whole, done = contents("out"), Path("out/fake/a.mp4/faces.json")
    Path("out/real/a.MKV/faces.json").unlink()
    Path("out/real/a.MKV/face0_000000.png").write_bytes(b"half a file")
    written = done.stat().st_ino, done.stat().st_mtime_ns
    assert faces("--workers", "3") == 0
    assert contents("out") == whole
    assert (done.stat().st_ino, done.stat().st_mtime_ns) == written


def test_a_later_run_adds_new_videos_and_restores_lost_crops():
    assert faces() == 0
    Path("out/real/a.mp4/face0_000002.png").unlink()
    assert faces(source=str(videos.one_face(Path("b.mp4")))) == faces() == 0
    assert len(manifest()) == 24
    assert all(Path("out", row["path"]).is_file() for row in manifest())


@pytest.mark.parametrize(
    "options", [("--size", "64"), ("--frames", "3"), ("--min-score", "0.9"), ("--face-model", "b")]
)
def test_a_folder_made_with_other_settings_is_refused(capsys, options):
    assert faces(source="in/fake") == 0
    before = contents("out")
    assert faces(*options) == 2
    assert "other settings" in capsys.readouterr().err
    assert contents("out") == before


def test_another_video_of_the_same_name_does_not_replace_the_first(capsys):
    assert faces(source="in/fake") == 0
    assert faces(source=str(videos.one_face(Path("a.mp4"), 9))) == 2
    assert "another file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "out", "options", "message"),
    [
        ("none", "out", [], "no file or folder"),
        ("mine", "out", [], "no videos"),
        ("in", "in", [], "overlaps"),
        ("in", "in/faces", [], "overlaps"),
        ("in/real", "in", [], "overlaps"),
        ("in/real/a.mp4", "in/real", [], "overlaps"),
        ("in", "linked/real/faces", [], "overlaps"),
        ("in", "linked", [], "A link leads"),
        ("in", "mine", [], "not a list of face crops"),
        ("in", "mine/manifest.csv", [], "not a folder"),
        ("in", "out", ["--frames", "0"], "--frames"),
        ("in", "out", ["--size", "0"], "--size"),
        ("in", "out", ["--margin", "15"], "--margin must"),
        ("in", "out", ["--workers", "0"], "--workers"),
        ("in", "out", ["--min-score", "nan"], "--min-score"),
        ("in", "out", ["--detector", "Nope"], "neither YuNet nor RetinaFace"),
        ("in", "out", ["--detector", "yunet", "--face-model", "none.onnx"], "no face model"),
    ],
)
def test_a_wrong_call_gets_one_message_and_writes_nothing(capsys, source, out, options, message):
    Path("mine").mkdir()
    Path("mine/manifest.csv").write_text("path,label\n")
    Path("linked").mkdir()
    Path("linked/real").symlink_to("../in/real")
    before = sorted(Path().rglob("*")), contents(".")
    assert faces(*options, source=source, out=out) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert (sorted(Path().rglob("*")), contents(".")) == before


@needs_shared
def test_the_command_runs_on_a_real_clip_without_torch_or_mmengine():
    clip = SHARED / "clips/head-pose-face-detection-female-and-male_01.mp4"
    arguments = ["faces", clip, "--out", "out", "--face-model", MODEL, "--frames", "5"]
    command = [sys.executable, "-X", "importtime", "-m", "mmsid", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "av" in imported
    assert not imported & {"torch", "mmengine", "mmcv"}
    assert [row["face"] for row in manifest()] == ["0"] * 5 + ["1"] * 5
