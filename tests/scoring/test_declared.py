"""A checkpoint with another package's parts. tests/docs installs one and runs every command."""

import sys

import pytest

import mmsid
from mmsid import InputError, apis
from tests import runs
from tests.scoring.test_restore import with_config

SOURCE = """
from mmsid.models import PixelPreprocessor, SIDHead


class Head(SIDHead):
    pass


class MaxHead(SIDHead):
    def pre_logits(self, feats):
        return feats[-1].amax((2, 3)) if feats[-1].ndim == 4 else feats[-1]


class Negative(PixelPreprocessor):
    def feature(self, x):
        return 1 - x


def function(**arguments):
    raise AssertionError
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """``install(*lines)`` adds a package with these entry points. The module is `theirs`."""
    (tmp_path / "theirs.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)

    def install(*lines, name="theirs", group="mmsid.models"):
        (folder := tmp_path / name / f"{name}-1.dist-info").mkdir(parents=True)
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
        monkeypatch.syspath_prepend(folder.parent)

    yield install
    sys.modules.pop("theirs", None)


@pytest.fixture
def with_head(ours, tmp_path):
    def make(kind):
        change = lambda config: config["model"]["head"].update(type=kind)  # noqa: E731
        return with_config(ours[0], tmp_path / "x.pth", change)

    return make


@pytest.mark.parametrize("kind", ["theirs.Head", "Named", "mmsid.Named"])
def test_a_declared_class_is_known_by_its_path_or_its_name(install, with_head, kind):
    install("Named = theirs:Head", "Broken = no_such_module:Head")
    assert type(mmsid.get_model(with_head(kind)).head) is sys.modules["theirs"].Head


@pytest.mark.parametrize("kind", ["theirs.Head", "Head", "theirs", "theirs.MaxHead.__base__"])
def test_a_class_that_is_installed_and_not_declared_is_never_imported(install, with_head, kind):
    install("MaxHead = theirs:MaxHead")
    install("Head = theirs:Head", name="other", group="console_scripts")
    with pytest.raises(InputError, match=r"no installed package declares it .* 'mmsid\.models'"):
        mmsid.get_model(with_head(kind))
    assert "theirs" not in sys.modules


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("theirs:function", "not a class of torch.nn.Module"),
        ("theirs:Gone", "cannot be imported: .* no attribute 'Gone'"),
        ("theirs:MaxHead", "in `mmsid test` it is"),
    ],
)
def test_a_declaration_that_cannot_be_scored_says_why(install, with_head, target, message):
    install(f"Head = {target}")
    with pytest.raises(InputError, match=f"Cannot score with .*{message}"):
        mmsid.get_model(with_head("Head"))


def test_two_packages_cannot_share_a_name(install, with_head):
    install("Head = theirs:Head")
    install("Head = theirs:MaxHead", name="other")
    with pytest.raises(InputError, match="more than once, as theirs:Head and theirs:MaxHead"):
        mmsid.get_model(with_head("Head"))


def test_detect_gives_the_logits_of_a_test_and_caches_no_graph(install, ours, tmp_path, cache):
    install("Negative = theirs:Negative")
    options = {"model.data_preprocessor.type": "theirs.Negative", "train_cfg.max_epochs": 1}
    apis.train(cfg := runs.tiny(ours[1], tmp_path, options))
    apis.test(cfg, tmp_path / "best.pth")
    tested, cached = runs.logits(tmp_path / "predictions.csv"), set(cache.rglob("*.graph"))
    rows = mmsid.SIDInferencer(tmp_path / "best.pth", device="cpu")(list(tested))
    assert {row["path"]: row["logit"] for row in rows} == pytest.approx(tested, abs=1e-5)
    assert set(cache.rglob("*.graph")) == cached
