import csv
import io
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid import InputError, apis
from mmsid.cli import main
from mmsid.io.row_files import open_rows
from tests import runs, trees

NAMES = ["=1+1.png", "a [b] (c).PNG", 'line\nbreak, "quoted".png', "写真.jfif", "sub/x.webp"]


@pytest.fixture(scope="module")
def uploads(tmp_path_factory):
    root = tmp_path_factory.mktemp("uploads")
    for name in NAMES:
        trees.image(root / name)
    trees.image(root / "x.png").rename(root / "no extension")
    trees.image(root / ".hidden/x.png")
    for name in ("._x.jpg", "notes.txt", "empty.jpg"):
        (root / name).touch()
    os.mkfifo(root / "pipe")
    for name, target in {
        "sub/loop": root,
        "sub/up": root.parent,
        "twice": "sub",
        "self": "self",
    }.items():
        (root / name).symlink_to(target)
    return root


@pytest.fixture
def detect(ours):
    return lambda *arguments: main(["detect", "--model", str(ours[0]), *map(str, arguments)])


def command(ours, *arguments):
    return [sys.executable, "-m", "mmsid", "detect", "--model", ours[0], *arguments]


def test_a_folder_as_it_comes_gives_a_row_for_each_image(detect, uploads, capfd):
    assert detect(uploads) == 1
    out, err = capfd.readouterr()
    rows = {os.path.relpath(r["path"], uploads): r for r in csv.DictReader(io.StringIO(out))}
    assert len(rows) == out.count("best.pth@")
    assert set(rows) == {*NAMES, "no extension", "empty.jpg"}
    assert [name for name, row in rows.items() if not row["score"]] == ["empty.jpg"]
    assert "error: 1; files of other kinds passed over: 3" in err


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(
    detect, uploads, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(uploads)
    assert detect(NAMES[0], "--out", tmp_path / "rows.csv") == 0
    assert runs.rows(tmp_path / "rows.csv")[0]["path"] == "./=1+1.png"
    assert detect(NAMES[0], "--out", tmp_path / "rows.csv", "--resume") == 0
    assert len(runs.rows(tmp_path / "rows.csv")) == 1
    capfd.readouterr()
    detect(NAMES[2], "--format", "table")
    assert capfd.readouterr().out.splitlines()[1].endswith('line\\nbreak, "quoted".png')


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_file_cut_at_any_byte_resumes_to_the_same_bytes(detect, uploads, tmp_path, suffix):
    out = tmp_path / f"rows{suffix}"
    detect(uploads, "--out", out)
    whole = out.read_bytes()
    inside_a_name = whole.find(b"break")

    @given(end=st.integers(0, len(whole)) | st.sampled_from([3, inside_a_name, len(whole) - 1]))
    def resumes(end):
        out.write_bytes(whole[:end])
        assert detect(uploads, "--out", out, "--resume") == 1
        assert out.read_bytes() == whole

    resumes()


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("rows.csv", b"mine\n", [], "--overwrite"),
        ("rows.csv", b"path,label\na.png,1", ["--resume"], "not as `mmsid detect` wrote it"),
        ("rows.jsonl", b'{"mine": 1}', ["--resume"], "not as `mmsid detect` wrote it"),
        ("rows.txt", b"mine", ["--overwrite"], ".csv or .jsonl"),
    ],
)
def test_a_users_file_is_left_as_it_is(
    detect, uploads, tmp_path, capfd, name, content, options, message
):
    (tmp_path / name).write_bytes(content)
    assert detect(uploads, "--out", tmp_path / name, *options) == 2
    assert message in capfd.readouterr().err
    assert (tmp_path / name).read_bytes() == content


def test_resuming_refuses_another_model_or_setting(detect, uploads, authors_safe, tmp_path, capfd):
    out = tmp_path / "rows.jsonl"
    detect(uploads / "sub/x.webp", "--out", out)
    out.write_bytes(before := out.read_bytes() + b'{"path": "unfini')
    for other in (["--model", authors_safe], ["--threshold", 0.9]):
        assert detect(uploads, "--out", out, "--resume", *other) == 2
        assert "has rows of best.pth@" in capfd.readouterr().err
    assert out.read_bytes() == before
    assert detect(uploads / "sub/x.webp", "--out", out, "--overwrite", "--threshold", 0.9) == 0
    assert json.loads(out.read_text())["model"].endswith("+threshold=0.9")


def test_a_file_that_is_reached_in_several_ways_has_one_row(detect, tmp_path, monkeypatch):
    files = [trees.image(tmp_path / "up/sub" / name) for name in ("a.png", "b.png")]
    (tmp_path / "link").symlink_to("up")
    monkeypatch.chdir(tmp_path)
    detect(files[0], "up", files[1], "--out", "r.csv")
    assert detect("link", "--out", "r.csv", "--resume") == 0
    assert [row["path"] for row in runs.rows("r.csv")] == [*map(str, files)]


@pytest.mark.parametrize(("start", "later"), [(".", "up"), ("up", "."), ("up/sub", "up")])
def test_resuming_from_another_folder_doubles_nothing(detect, tmp_path, monkeypatch, start, later):
    folder, out = trees.image(tmp_path / "up/sub/a.png").parent, tmp_path / "r.csv"
    for place, status in ((start, 0), (later, 2)):
        monkeypatch.chdir(tmp_path / place)
        assert detect(os.path.relpath(folder), "--out", out, "--resume") == status
        assert len(runs.rows(out)) == 1


@pytest.mark.parametrize("names", [[], ["sub", "sub/x.webp"]])
def test_a_piped_list_may_be_empty_or_name_folders(detect, uploads, tmp_path, monkeypatch, names):
    (tmp_path / "list").write_text("".join(f"{uploads / name}\n" for name in names))
    with open(tmp_path / "list") as lines:
        monkeypatch.setattr(sys, "stdin", lines)
        assert detect("-", "--out", tmp_path / "r.csv") == 0
    assert len(runs.rows(tmp_path / "r.csv")) == len(names[1:])


def test_a_semicolon_is_quoted_and_a_byte_order_mark_resumes(detect, tmp_path):
    path, out = trees.image(tmp_path / "x;=1+1;y.png"), tmp_path / "r.csv"
    detect(path, "--out", out)
    assert f'\n"{path}",' in out.read_text()
    out.write_bytes(marked := b"\xef\xbb\xbf" + out.read_bytes())
    assert detect(path, "--out", out, "--resume") == 0
    assert out.read_bytes() == marked


def test_one_file_has_one_writer(tmp_path):
    with open_rows(tmp_path / "a.csv"), pytest.raises(InputError, match="Another run"):
        open_rows(tmp_path / "a.csv").__enter__()


def test_nothing_to_score_is_a_wrong_call_that_writes_nothing(detect, tmp_path):
    assert detect(tmp_path / "none", "--out", tmp_path / "rows.csv") == 2
    assert detect(tmp_path, "--out", tmp_path / "rows.csv") == 2
    assert not list(tmp_path.iterdir())


def test_heat_maps_keep_equal_names_apart_and_are_not_scored_again(detect, tmp_path):
    trees.folders(tmp_path, "a", "b")
    for _ in range(2):  # The folder holds an input too.
        detect(tmp_path, "--heatmaps", tmp_path / "a", "--out", tmp_path / "r.csv", "--overwrite")
    drawn = [row["heatmap"] for row in runs.rows(tmp_path / "r.csv")]
    assert sorted(drawn) == sorted(map(str, (tmp_path / "a").glob("*.heatmap.png")))
    assert len(drawn) == 2


def test_standard_input_is_answered_line_by_line_without_torch(detect, ours, uploads):
    detect(uploads / NAMES[1], "--device", "cpu")  # Fills the cache.
    python, *rest = command(ours, "-", "--format", "jsonl", "--device", "cpu")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([python, *rest], bufsize=0, **pipes) as process:
        for name in (NAMES[1], NAMES[3]):
            process.stdin.write(f"\n{uploads / name}\r\n".encode())
            assert json.loads(process.stdout.readline())["path"] == str(uploads / name)
        with open(f"/proc/{process.pid}/maps") as maps:
            libraries = maps.read()
        process.stdout.close()
        process.stdin.write(f"{uploads / NAMES[1]}\n".encode())
        assert (process.wait(60), process.stderr.read()) == (141, b"")
    assert "onnxruntime" in libraries
    assert "libtorch" not in libraries


def test_a_few_images_do_not_wait_for_a_gpu(detect, uploads, monkeypatch, capfd):
    monkeypatch.setattr("mmsid.scoring.ready.default_device", lambda: "cuda:99")
    assert detect(uploads / NAMES[1], uploads / NAMES[3]) == 0
    for many in ([uploads], [uploads / NAMES[1]] * 17):
        assert detect(*many) == 2
        assert "Cannot use the device cuda:99" in capfd.readouterr().err


def test_reversed_channels_are_scored_as_they_were_tested(ours, tmp_path):
    options = {"model.data_preprocessor.to_rgb": True, "train_cfg.max_epochs": 1}
    apis.train(cfg := runs.tiny(ours[1], tmp_path, options))
    apis.test(cfg, model := tmp_path / "best.pth")
    tested = runs.logits(tmp_path / "predictions.csv")
    assert main(["detect", *tested, "--model", str(model), "--out", str(tmp_path / "d.csv")]) == 0
    assert runs.logits(tmp_path / "d.csv") == pytest.approx(tested, abs=1e-5)


def test_ranks_share_the_files_and_write_one_file(detect, ours, tmp_path):
    root = ours[1]
    detect(root, "--out", tmp_path / "one.csv")
    lines = (tmp_path / "one.csv").read_bytes().splitlines(keepends=True)
    (tmp_path / "two.csv").write_bytes(b"".join(lines[:4]))
    runs.tool("launch.py", 2, *command(ours, root, "--out", tmp_path / "two.csv", "--resume")[1:])
    assert (tmp_path / "two.csv").read_bytes() == b"".join(lines)
