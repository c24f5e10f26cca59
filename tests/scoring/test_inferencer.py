import io
import multiprocessing
import struct
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence, PngImagePlugin

import mmsid
from mmsid import InputError, SIDInferencer, apis
from mmsid.engine.hardware import has_bf16
from tests import plain, runs

REFERENCE = plain.seed_weights(plain.safe())


def reference_logit(pixels):
    with torch.no_grad():
        real, fake = REFERENCE(plain.SAFE_TEST(Image.fromarray(pixels))[None])[0]
    return float(fake - real)


def encoded(pixels, format, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@settings(max_examples=12)
@given(height=st.integers(64, 400), width=st.integers(64, 400))
def test_any_size_scores_as_the_reference_and_says_if_it_was_padded(safe, photo, height, width):
    [row] = safe(pixels := photo(height, width))
    assert row["logit"] == pytest.approx(reference_logit(pixels), abs=1e-4)
    assert (row["width"], row["height"]) == (width, height)
    assert row["padded"] == (min(height, width) < 256)


def test_the_same_pixels_give_one_score_in_any_container_form_and_batch(safe, photo, tmp_path):
    pixels = photo(300, 281)
    formats = {"PNG": {}, "BMP": {}, "TIFF": {}, "WEBP": {"lossless": True}}
    files = [encoded(pixels, name, **options) for name, options in formats.items()]
    (path := tmp_path / "really a png.JPG").write_bytes(files[0])
    rows = safe([*files, path, Image.fromarray(pixels), np.asfortranarray(pixels)])
    assert {row["logit"] for row in rows} == {safe(pixels)[0]["logit"]}
    assert [row["container"] for row in rows] == [*formats, "PNG", None, None]


@pytest.mark.parametrize(
    ("container", "mode"),
    [
        *[("JPEG", "CMYK"), ("JPEG", "L"), ("PNG", "P"), ("PNG", "LA"), ("GIF", "P")],
        *[("WEBP", "RGB"), ("AVIF", "RGB"), ("HEIF", "RGB")],
    ],
)
def test_a_file_of_any_kind_scores_as_its_pixels_and_shows_its_container(
    safe, photo, container, mode
):
    pillow_heif.register_heif_opener()
    Image.fromarray(photo(263, 301)).convert(mode).save(file := io.BytesIO(), container)
    [row] = safe(file.getvalue())
    expected = reference_logit(np.array(Image.open(file).convert("RGB")))
    assert (row["container"], row["logit"]) == (container, pytest.approx(expected, abs=1e-4))


def test_a_generator_may_reuse_or_close_what_it_has_yielded(safe, photo):
    frames = [photo() // dimming for dimming in (1, 2, 4)]
    expected = [row["logit"] for row in safe(frames)]
    assert len(set(expected)) == len(frames)
    caller = threading.get_ident()

    def reused():
        buffer = np.empty_like(frames[0])
        for buffer[:] in frames:
            assert threading.get_ident() == caller  # As a database cursor demands.
            yield buffer

    def closed():
        for frame in frames:
            with Image.open(io.BytesIO(encoded(frame, "PNG"))) as image:
                yield image

    more = {"save_all": True, "append_images": [*map(Image.fromarray, frames[1:])]}
    animation = Image.open(io.BytesIO(encoded(frames[0], "WEBP", lossless=True, **more)))
    for source in (reused(), closed(), ImageSequence.Iterator(animation)):
        assert [row["logit"] for row in safe(source)] == expected


def test_a_binary_file_is_one_input(safe, photo):
    content = encoded(photo(), "PNG")
    assert safe(io.BytesIO(content)) == safe([io.BytesIO(content)]) == safe(content)
    with pytest.raises(InputError, match="not StringIO"):
        safe(io.StringIO("a.png"))


def test_a_png_may_hold_a_generators_long_workflow(safe, photo):
    (text := PngImagePlugin.PngInfo()).add_text("workflow", "x" * 2_000_000, zip=True)
    assert safe(encoded(photo(), "PNG", pnginfo=text)) == safe(encoded(photo(), "PNG"))


def test_a_rotated_tiff_object_scores_alike_twice(safe, photo):
    image = Image.open(io.BytesIO(encoded(photo(256, 300), "TIFF", tiffinfo={274: 6})))
    assert safe(image) == safe(image)


def test_a_forked_child_can_score_after_its_parent(authors_safe, photo):
    inferencer = SIDInferencer(authors_safe, device="cpu")
    rows = inferencer([photo()] * 4)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(inferencer([photo()] * 4) != rows), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("quality", [1, 30, 49, 75, 96, 100])
def test_a_row_gives_the_jpeg_quality(safe, photo, quality):
    [row] = safe(encoded(photo(), "JPEG", quality=quality, progressive=True))
    assert (row["container"], row["jpeg_quality"]) == ("JPEG", quality)


def test_bad_inputs_get_error_rows_and_the_rest_are_scored(safe, photo, tmp_path):
    header = struct.pack(">IIBBBBB", 20_000, 13_000, 8, 2, 0, 0, 0)
    huge = bytearray(encoded(photo(), "PNG"))
    huge[16:33] = header + struct.pack(">I", zlib.crc32(b"IHDR" + header))
    (tmp_path / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    bad = {
        "empty": b"",
        "truncated": encoded(photo(900, 900), "JPEG")[:-3000],
        "not an image": b"hello",
        "under 64": photo(63, 300),
        "over 256 megapixels": bytes(huge),
        "uint8": photo() / 255,
        "No such file": tmp_path / "none.png",
        "face model": tmp_path / "clip.mp4",
    }
    with pytest.warns(Image.DecompressionBombWarning):
        *rows, good = safe([*bad.values(), photo()])
    for reason, row in zip(bad, rows, strict=True):
        assert reason in row["error"]
        assert row["score"] is row["logit"] is row["verdict"] is None
    assert good["error"] is None


def test_the_authors_weights_never_say_real_until_given_a_threshold(authors_safe, photo, tmp_path):
    state = torch.load(authors_safe)["model"]
    state["fc1.bias"] += torch.tensor([50.0, 0.0])
    torch.save({"model": state}, sure := tmp_path / "sure.pth")
    told = []
    options = {"device": "cpu", "precision": "bf16" if has_bf16("cpu") else "fp32"}
    [row] = SIDInferencer(sure, say=told.append, **options)(photo())
    assert row["score"] < 1e-9
    assert row["verdict"] == "unsure"
    assert "never real" in told[-1]
    assert SIDInferencer(sure, threshold=0.5, **options)(photo())[0]["verdict"] == "real"


def test_a_threshold_moves_the_verdict(safe, authors_safe, photo):
    score = safe(photo())[0]["score"]
    verdicts = [
        SIDInferencer(authors_safe, device="cpu", threshold=score * factor)(photo())[0]["verdict"]
        for factor in (0.999, 1.001)
    ]
    assert verdicts == ["fake", "real"]


def test_a_grid_is_the_mean_over_crops_and_its_heat_map_shows_them(authors_safe, photo, tmp_path):
    pixels = np.random.default_rng(0).permuted(photo(512, 768), axis=1)
    pixels[:256] = photo(256, 768)
    [row] = SIDInferencer(authors_safe, device="cpu", grid=4, heatmaps=tmp_path)(pixels)
    tiles = [pixels[y : y + 256, x : x + 256] for y in (0, 256) for x in (0, 256, 512)]
    assert row["crops"] == 6
    assert row["logit"] == pytest.approx(np.mean([reference_logit(t) for t in tiles]), abs=1e-4)
    assert np.array_equal(np.asarray(Image.open(row["heatmap"]))[:512, :768], pixels)


def test_our_checkpoint_needs_no_config_and_agrees_with_its_test_run(ours, tmp_path):
    checkpoint, root = ours
    apis.test(runs.tiny(root, tmp_path), checkpoint)
    tested = {row["path"]: row for row in runs.rows(tmp_path / "predictions.csv")}
    rows = SIDInferencer(checkpoint)(root / "test")
    assert {row["path"] for row in rows} == set(tested)
    for row in rows:
        assert row["logit"] == pytest.approx(float(tested[row["path"]]["logit"]), abs=1e-4)
        assert (row["verdict"], row["model"]) == tuple(
            tested[row["path"]][k] for k in ("verdict", "model")
        )


@pytest.mark.skipif(not has_bf16("cpu"), reason="the processor has no bf16")
def test_bf16_is_close_and_is_named_in_the_row(safe, authors_safe, photo):
    [row] = SIDInferencer(authors_safe, device="cpu", precision="bf16")(photo())
    assert 0 < abs(row["score"] - safe(photo())[0]["score"]) < 0.02
    assert row["model"] == f"{safe.name}+bf16"


@pytest.mark.skipif(not has_bf16("cpu"), reason="the processor has no bf16")
def test_scoring_leaves_the_callers_new_threads_all_their_cores(authors_safe, photo):
    SIDInferencer(authors_safe, device="cpu", precision="bf16")(photo())
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads()


@pytest.mark.cuda
def test_a_gpu_scores_as_the_reference_in_any_batch(authors_safe, photo):
    inferencer = SIDInferencer(authors_safe, device="cuda")
    rows = inferencer([photo(256 + n, 300) for n in range(40)])
    assert rows[39]["logit"] == inferencer(photo(295, 300))[0]["logit"]
    assert rows[39]["logit"] == pytest.approx(reference_logit(photo(295, 300)), abs=1e-3)


def test_get_model_gives_a_classifier_with_the_weights(authors_safe, photo):
    model = mmsid.get_model(authors_safe)
    [sample] = model.test_step({"inputs": torch.from_numpy(photo()).permute(2, 0, 1)[None]})
    assert sample.pred_logit == pytest.approx(reference_logit(photo()), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 50}, "between 0 and 1"),
        ({"grid": 0}, "grid"),
        ({"device": "gpu"}, "device gpu"),
        ({"aligned": True}, "for face models"),
        ({"model": "sfae"}, "one of: sturdy, safe, npr"),
    ],
)
def test_a_wrong_setting_is_named(authors_safe, options, message):
    with pytest.raises(InputError, match=message):
        SIDInferencer(**{"model": authors_safe, **options})
