import re
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmsid import InputError, SIDInferencer, apis
from mmsid.apis.export import export
from mmsid.cli import main
from mmsid.scoring import graph
from tests import runs


@pytest.fixture(scope="module")
def exported(authors_safe, tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "model.onnx"
    assert main(["export", str(authors_safe), "--out", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def session(exported):
    return onnxruntime.InferenceSession(exported, providers=["CPUExecutionProvider"])


@settings(max_examples=12)
@given(batch=st.integers(1, 2), height=st.integers(64, 330), width=st.integers(64, 330))
def test_the_graph_crops_any_batch_and_size_as_detect_does(session, safe, batch, height, width):
    images = np.random.default_rng(0).integers(100, 110, (batch, height, width, 3), np.uint8)
    scores = session.run(None, {"images": images})[0]
    assert scores.tolist() == pytest.approx([row["score"] for row in safe(images)], abs=1e-6)


def test_the_metadata_has_the_thresholds_and_no_local_path(session, exported, safe):
    metadata = session.get_modelmeta().custom_metadata_map
    assert (metadata["fake_logit_threshold"], metadata["real_logit_threshold"]) == ("0.0", "none")
    assert metadata["model"] == safe.name
    assert str(runs.CHECKOUT).encode() not in exported.read_bytes()
    assert sys.prefix.encode() not in exported.read_bytes()


def test_the_manuals_example_runs_without_us(exported, safe, photo, monkeypatch):
    from PIL import Image

    Image.fromarray(photo(300, 301)).save(exported.with_name("photo.jpg"))
    manual = (runs.CHECKOUT / "docs/scoring.md").read_text()
    [example] = [
        code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "onnx" in code
    ]
    out = subprocess.check_output([sys.executable, "-c", example], cwd=exported.parent, text=True)
    [row] = safe(exported.with_name("photo.jpg"))
    assert "mmsid" not in example
    assert float(out.split()[0]) == pytest.approx(row["score"], abs=1e-6)
    assert out.split()[1] == row["verdict"]


def test_an_existing_file_stays(exported, authors_safe):
    with pytest.raises(InputError, match="--overwrite"):
        export(authors_safe, exported)


def test_a_graph_that_disagrees_is_not_written_and_pytorch_scores(ours, tmp_path, monkeypatch):
    checkpoint, root = ours
    expected = [row["logit"] for row in SIDInferencer(checkpoint)(root / "test")]
    forward = graph._Graph.forward

    def shifted(self, images):
        return tuple(output + 0.01 for output in forward(self, images))

    monkeypatch.setattr(graph._Graph, "forward", shifted)
    monkeypatch.setenv("MMSID_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="differ from PyTorch"):
        export(checkpoint, tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()
    found = [row["logit"] for row in SIDInferencer(checkpoint)(root / "test")]
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_damaged_or_unwritable_cache_only_costs_time(ours, cache, tmp_path, monkeypatch):
    checkpoint, root = ours
    inferencer = SIDInferencer(checkpoint, device="cpu")
    [cached] = cache.glob(f"graphs/{inferencer.name.partition('@')[2]}-*")
    content = bytearray(cached.read_bytes())
    content[len(content) // 2] ^= 0x40
    (tmp_path / "graphs").mkdir()
    (tmp_path / "graphs" / cached.name).write_bytes(content)
    monkeypatch.setenv("MMSID_CACHE", str(tmp_path))

    def refuse(*_):
        raise InputError("read-only")

    monkeypatch.setattr("mmsid.scoring.loading.write_atomically", refuse)
    told = []
    assert SIDInferencer(checkpoint, device="cpu", say=told.append)(root) == inferencer(root)
    assert told


def test_detect_the_test_run_and_the_graph_agree_on_the_corpus(
    corpus, authors_safe, safe, session, tmp_path
):
    from mmsid.io.images import read_image

    options = {"test_dataloader.dataset.indices": 60}
    cfg = apis.load_config("safe_folder", data_root=corpus, work_dir=tmp_path, cfg_options=options)
    apis.test(cfg, authors_safe)
    tested = {row["path"]: float(row["score"]) for row in runs.rows(tmp_path / "predictions.csv")}
    by_graph = [session.run(["score"], {"images": read_image(p)[None]})[0][0] for p in tested]
    assert np.ptp(list(tested.values())) > 0.01
    assert [row["score"] for row in safe(list(tested))] == pytest.approx(
        list(tested.values()), abs=1e-4
    )
    assert by_graph == pytest.approx(list(tested.values()), abs=1e-4)
