"""Which videos each benchmark's tree gives, under which label, subset and id."""

import json
import shutil
from collections import Counter

import pytest

from mmsid import InputError
from mmsid.datasets.cases import video_cases
from mmsid.datasets.videos.layouts import Request
from mmsid.datasets.videos.listing import list_videos
from tests import video_trees as trees
from tests.faces.videos import SHARED, needs_shared

FFPP = {("FF++ c23/*", 0): 2} | {(f"FF++ c23/{method}", 1): 2 for method in trees.METHODS}
DFD = {("DFD c23/*", 0): 1, ("DFD c23/all", 1): 1}
CELEB = {("Celeb-DF/*", 0): 2, ("Celeb-DF/all", 1): 1}
WILD = {("WildDeepfake/*", 0): 1, ("WildDeepfake/all", 1): 1}
DFDC = {("DFDC/*", 0): 1, ("DFDC/all", 1): 2}


def listed(root, split="test", benchmarks=None, **request):
    entries, _ = list_videos(str(root), Request(split, **request), benchmarks)
    assert len({entry.id for entry in entries}) == len(entries)
    return entries


def counts(*args, **kwargs):
    return Counter((entry.subset, entry.label) for entry in listed(*args, **kwargs))


def labels(*args, **kwargs):
    return {entry.id.rpartition("/")[2]: entry.label for entry in listed(*args, **kwargs)}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return trees.paper(tmp_path_factory.mktemp("paper"))


def test_the_papers_benchmarks_are_found_by_their_names(paper):
    assert counts(paper) == FFPP | DFD | CELEB | WILD


@pytest.mark.parametrize("split", trees.PAIRS)
def test_an_ffpp_pair_gives_two_reals_and_both_swaps(paper, split):
    [(a, b)] = trees.PAIRS[split]
    assert counts(paper, split, {"FF++": None}) == FFPP
    expected = {f"{a}.mp4": 0, f"{b}.mp4": 0, f"{a}_{b}.mp4": 1, f"{b}_{a}.mp4": 1}
    assert labels(paper, split, {"FF++": None}) == expected


def test_faceshifter_comes_only_when_asked_for(paper):
    found = counts(paper, benchmarks={"FF++": ["FaceShifter"]})
    assert found == {("FF++ c23/*", 0): 2, ("FF++ c23/FaceShifter", 1): 2}


@needs_shared
@pytest.mark.parametrize(("split", "reals"), [("train", 720), ("val", 140), ("test", 140)])
def test_the_official_splits(paper, split, reals):
    found = counts(paper, split, {"FF++": None}, splits=str(SHARED / "ffpp_splits"))
    assert found == dict.fromkeys(FFPP, reals)


def test_one_compression_never_stands_in_for_another(tmp_path):
    trees.ffpp(tmp_path, level="c40/videos")
    assert {subset[:8] for subset, _ in counts(tmp_path, compression="c40")} == {"FF++ c40"}
    with pytest.raises(InputError, match=r"no test videos of FF\+\+ c23"):
        listed(tmp_path)


def test_ffpp_needs_its_splits(tmp_path):
    root = trees.ffpp(tmp_path)
    (root / "splits/test.json").write_text("[[953, 974]]")
    with pytest.raises(InputError, match="list of pairs"):
        listed(root)
    shutil.rmtree(root / "splits")
    with pytest.raises(InputError, match=r"lacks the official test\.json"):
        listed(root)


def test_dfd_in_a_folder_of_its_own(tmp_path):
    trees.ffpp(tmp_path / "ffpp")
    trees.dfd(tmp_path / "DFD")
    assert counts(tmp_path) == FFPP | DFD
    assert counts(tmp_path, "train") == FFPP


@pytest.mark.parametrize("level", ["", "videos"])
def test_celeb_dfs_labels_are_not_its_lists_digits(tmp_path, level):
    root = trees.celeb_df(tmp_path, level=level)
    assert labels(root) == {"00170.mp4": 0, "id1_0007.mp4": 0, "id1_id9_0007.mp4": 1}
    assert labels(root, "train") == {"00001.mp4": 0, "id0_0000.mp4": 0, "id0_id1_0000.mp4": 1}


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("/", "\\").replace(" ", "\t"),
        lambda text: f"\n{text}\n{text}".rstrip(),
    ],
)
def test_celeb_dfs_list_as_editors_save_it(tmp_path, rewrite):
    root = trees.celeb_df(tmp_path)
    expected = listed(root)
    (root / "List_of_testing_videos.txt").write_bytes(rewrite(trees.CELEB_LIST).encode())
    assert listed(root) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 Celeb-real/id1_0007.mp4\nhello", "line 2: 'hello' is not like"),
        (b"1 Elsewhere/a.mp4", "line 1: Celeb-DF has no folder Elsewhere"),
        (b"\n", "is empty"),
        (trees.CELEB_LIST.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_celeb_df_list_is_named(tmp_path, content, message):
    (trees.celeb_df(tmp_path) / "List_of_testing_videos.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        listed(tmp_path)


@pytest.mark.parametrize(("separator", "label_level"), [("_", True), (" ", False)])
def test_wild_deepfakes_repeated_numbers_stay_apart(tmp_path, separator, label_level):
    root = trees.wild_deepfake(tmp_path, separator, label_level)
    trees.frames(root / f"fake{separator}test/2/7")
    assert counts(root) == WILD | {("WildDeepfake/all", 1): 2}
    assert counts(root, "train") == WILD


def test_wild_deepfake_must_be_unpacked_and_not_extracted(tmp_path):
    root = trees.wild_deepfake(tmp_path)
    (root / "real_train/2.tar.gz").touch()
    with pytest.raises(InputError, match=r"Unpack 2\.tar\.gz"):
        listed(root, "train")
    trees.crops(root / "real_test/2/real/7/0").rename(root / "real_test/2/real/7/0.png")
    with pytest.raises(InputError, match="crops already"):
        listed(root)


def test_dfdcs_parts_train_and_its_labelled_test_set_tests(tmp_path):
    root = trees.dfdc(tmp_path)
    assert labels(root) == {"aaa.mp4": 0, "bbb.mp4": 1, "ccc.mp4": 1}
    assert labels(root, "train") == {"0real.mp4": 0, "0swap.mp4": 1, "1real.mp4": 0, "1swap.mp4": 1}
    assert labels(root / "dfdc_train_part_1") == {"1real.mp4": 0, "1swap.mp4": 1}
    with pytest.raises(InputError, match="no val videos"):
        listed(root / "dfdc_train_part_1", "val")


def test_a_dfdc_video_without_a_label_is_reported(tmp_path):
    trees.crops(trees.dfdc_test(tmp_path) / "test/stray")
    entries, listing = list_videos(str(tmp_path), Request("test"), None)
    assert len(entries) == 3
    assert "Passed over stray" in listing.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("metadata.json", json.dumps({"real.mp4": {}}), "gives real.mp4 no label"),
        ("metadata.json", "[]", "does not map"),
        ("labels.csv", "filename,label", "lists no videos"),
        ("metadata.json", "{", "is not JSON"),
        ("labels.csv", "filename,label\nreal.mp4,0\nreal.mp4,1", "two labels"),
        ("labels.csv", "filename,label\nreal.mp4,0.5", "line 2"),
    ],
)
def test_bad_dfdc_labels_are_named(tmp_path, name, content, message):
    (trees.dfdc_part(tmp_path) / name).write_text(content)
    with pytest.raises(InputError, match=message):
        listed(tmp_path)


def test_deepfake_benchs_frames_and_not_its_masks(tmp_path):
    root = trees.deepfake_bench(tmp_path)
    assert counts(root) == FFPP | DFD | CELEB | DFDC
    assert all("/frames/" in entry.folder for entry in listed(root))


def test_own_folders_take_subsets_from_the_fakes_folders(tmp_path):
    for name in ("real/a", "fake/swap/a", "fake/reenact/a"):
        trees.crops(tmp_path / "test" / name)
    trees.frames(tmp_path / "test/real/b")
    trees.crops(tmp_path / "train/real/c")
    assert counts(tmp_path) == {("*", 0): 2, ("swap", 1): 1, ("reenact", 1): 1}


def test_own_folders_can_join_the_benchmarks(tmp_path):
    trees.celeb_df(tmp_path / "Celeb-DF")
    trees.plain(tmp_path / "mine")
    found = counts(tmp_path, benchmarks={"Celeb-DF": None, "mine": None})
    assert found == CELEB | {("mine/mine", 0): 1, ("mine/mine", 1): 1}
    assert "Passed over mine" in list_videos(str(tmp_path), Request("test"), None)[1].warnings[0]


def test_only_a_test_may_lack_a_benchmark(tmp_path):
    root, asked = trees.celeb_df(tmp_path), {"FF++": None, "Celeb-DF": None}
    assert list_videos(str(root), Request("test"), asked)[1].absent == ["FF++ c23"]
    with pytest.raises(InputError, match=r"lacks the train videos of FF\+\+"):
        listed(root, "train", asked)


@pytest.mark.parametrize("build", [trees.ffpp, trees.dfd, trees.celeb_df, trees.dfdc])
def test_a_download_must_be_extracted_first(tmp_path, build):
    with pytest.raises(InputError, match="holds video files, not face crops"):
        listed(build(tmp_path, trees.raw))


def test_a_shared_trees_name_says_which_benchmark_is_meant(tmp_path):
    assert counts(trees.paper(tmp_path) / "FaceForensics++") == FFPP


def test_a_training_part_of_dfdc_says_so_when_it_is_tested_on(tmp_path):
    root = trees.dfdc_part(tmp_path / "dfdc_train_part_0")
    assert "training parts" in list_videos(str(root), Request("test"), None)[1].warnings[0]


def test_a_damaged_record_is_its_own_videos_error(tmp_path):
    (trees.plain(tmp_path) / "test/real/0.mp4/faces.json").write_text("{")
    cases = video_cases(str(tmp_path), Request("test"), 1).cases
    assert sorted((case[0].label, bool(case[0].error)) for case in cases) == [(0, True), (1, False)]
