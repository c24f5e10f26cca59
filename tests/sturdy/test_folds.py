import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from mmsid import InputError
from mmsid.datasets.folds import deal, sources_of
from mmsid.io.predictions import Prediction


@given(
    st.lists(st.tuples(st.integers(0, 1), st.sampled_from("abcde")), min_size=8), st.integers(2, 3)
)
def test_every_fold_has_both_classes_and_no_source_is_split_unless_it_must_be(images, count):
    labels, sources = zip(*images, strict=True)
    assume(min(labels.count(0), labels.count(1)) >= count)
    folds, mixed = deal(labels, sources, count)
    for label, name in enumerate(("real", "fake")):
        own = {(s, f) for (y, s), f in zip(images, folds, strict=True) if y == label}
        distinct = len({source for source, _ in own})
        assert {fold for _, fold in own} == set(range(count))
        assert (name in mixed) == (distinct < count) == (len(own) > distinct)


def test_a_source_that_has_both_classes_stays_whole():
    images = [(0, "a")] * 3 + [(0, "b")] * 2 + [(1, "a"), (1, "b"), (1, "b"), (1, "b")]
    folds, _ = deal(*zip(*images, strict=True), 2)
    assert len({(source, fold) for (_, source), fold in zip(images, folds, strict=True)}) == 2


@pytest.mark.parametrize(
    ("column", "expected"), [(None, ["x", "x", "y"]), (" My Repo", ["r", "s", "FOLDER"])]
)
def test_a_manifest_names_the_sources_however_it_was_saved(tmp_path, column, expected):
    text = (
        "My images\n\nPath;label;SOURCE;my repo\na/1.png;0;X;r\n./a/2.png;0; x ;s\nb\\3.png;1;y;\n"
    )
    (manifest := tmp_path / "m.csv").write_text(text, encoding="utf-8-sig")
    rows = [Prediction(str(tmp_path / name), 0, "") for name in ("a/1.png", "a/2.png", "b/3.png")]
    expected = [str(tmp_path / "b") if name == "FOLDER" else name for name in expected]
    assert sources_of(rows, manifest, column) == expected
    with pytest.raises(InputError, match="camera"):
        sources_of(rows, manifest, "camera")
