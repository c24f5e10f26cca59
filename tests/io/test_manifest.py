"""A manifest's cells mean one thing, or name their line."""

import pytest

from mmsid import InputError
from mmsid.io.manifest import ManifestRow, read_manifest


def read(folder, text):
    (folder / "list.csv").write_text(text)
    return list(read_manifest(folder / "list.csv"))


@pytest.mark.parametrize(
    ("label", "texts"),
    [(0, "0 0.0 0E+00 Real 0_real nature"), (1, "1 1,00 1.0 FAKE 1_fake ai")],
)
def test_spellings_of_a_label(tmp_path, label, texts):
    rows = read(tmp_path, "path;label\n" + "".join(f"a.png;{text}\n" for text in texts.split()))
    assert [row.label for row in rows] == [label] * 6


def test_optional_columns_and_windows_paths(tmp_path):
    assert read(tmp_path, "path,label\na.png,0") == [ManifestRow(2, "a.png", 0, "", None)]
    assert read(tmp_path, "filename,label,generator,split\nx\\a.png,1,flux,Validation") == [
        ManifestRow(2, "x/a.png", 1, "flux", "val")
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",0,test", "the path is empty"),
        ("b.png,,test", "the label '' is not"),
        ("b.png,2,test", "the label '2' is not"),
        ("b.png,0.5,test", "the label '0.5' is not"),
        ("b.png,nan,test", "the label 'nan' is not"),
        ("b.png,True,test", "the label 'True' is not"),
        ("b.png,0,dev", "the split 'dev' is not"),
        ("b.png,0", "the split '' is not"),
    ],
)
def test_a_bad_row_names_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 3: {message}"):
        read(tmp_path, f"path,label,split\na.png,0,test\n{row}\n")


def test_a_bad_cell_is_spelt_out_on_one_line(tmp_path):
    (path := tmp_path / "list.csv").write_text('path,label\na.png,"\x1b[2Jre\nal"')
    with pytest.raises(InputError, match=r"line 2: the label '\\x1b\[2Jre\\nal' is not"):
        list(read_manifest(path))
