"""Tables are read as people and spreadsheets save them."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid import InputError
from mmsid.io.tables import read_table

COLUMNS = {"path": ("path", "file_name"), "label": ("label",), "note": ("note",)}


def read(folder, content):
    path = folder / "table.csv"
    if content is not None:
        path.write_bytes(content)
    return list(read_table(path, COLUMNS, required=("path", "label")))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"path,label\na b.png,1", 2),
        (b"\xef\xbb\xbfpath;label\r\na b.png;1\r\n", 2),
        (b"Label\tFile Name\tsize\r1\ta b.png\t3\r", 2),
        (b'path, label\n "a b.png", 1 ,,\n', 2),
        (b"My images, 2024\n\npath,label\n,\nPATH,LABEL\na b.png,1\n\n", 6),
        (b"file_name,path,label\nother.png,a b.png,1\n", 2),
    ],
)
def test_forms_of_one_table(tmp_path, content, line):
    assert read(tmp_path, content) == [(line, {"path": "a b.png", "label": "1"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read .* No such file"),
        (b"", "no header row with the columns path and label"),
        (b"a.png,1\n", "no header row"),
        (b"path,label,label\n", "two columns named 'label'"),
        (b"path,label\na,b.png,1\n", "line 2: more cells than the header"),
        (b"path,label\ncaf\xe9.png,1\n", "not UTF-8"),
        ("path,label\n".encode("utf-16"), "not UTF-8"),
        (b'path,label,note\na.png,1,"oops\nb.png,0,fine\n', "line 2.*quotes"),
    ],
)
def test_tables_that_cannot_be_read(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


TEXT = st.text().map(lambda text: text.replace("\0", ""))  # That is damage.


@given(st.lists(st.tuples(TEXT, TEXT), max_size=5), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator):
    rows = [(f"<{path}>", f"<{label}>") for path, label in rows]
    folder = tmp_path_factory.mktemp("table")
    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("path", "label"), *rows])
    assert [(cells["path"], cells["label"]) for _, cells in read(folder, None)] == rows
