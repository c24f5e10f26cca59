import errno
import os

import pytest

from mmsid import InputError
from mmsid.io.atomic import write_atomically


@pytest.mark.parametrize("name", ["file", "n" * 255], ids=["short", "longest"])
def test_makes_folders_replaces_and_leaves_nothing_else(tmp_path, name):
    path = tmp_path / "a" / "b" / name
    write_atomically(path, b"the old one")
    write_atomically(str(path), b"new")
    assert path.read_bytes() == b"new"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, failure, raised):
    path = tmp_path / "file"
    path.write_bytes(b"old")

    def fail(_):
        assert path.read_bytes() == b"old"  # what a kill at this moment would leave
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "reason"), [("", "Is a directory"), ("file/out.csv", "Not a directory")]
)
def test_an_impossible_path_is_named(tmp_path, name, reason):
    (tmp_path / "file").touch()
    with pytest.raises(InputError) as caught:
        write_atomically(tmp_path / name, b"new")
    assert str(caught.value) == f"Cannot write {tmp_path / name}: {reason}."


def test_a_link_stays_a_link(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"


def test_a_pipe_stays_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_only_our_own_partial_files_are_swept(tmp_path):
    kept = {".notes.partial", "a.pth", f"b.{32 * '0'}.partial"}
    for name in (*kept, f".other.csv.{32 * '0'}.partial"):
        (tmp_path / name).touch()
    write_atomically(tmp_path / "file", b"new")
    assert set(os.listdir(tmp_path)) == {*kept, "file"}


def test_a_write_that_another_process_sweeps_starts_again(tmp_path, monkeypatch):
    def sweep(_):
        monkeypatch.undo()
        [partial] = tmp_path.iterdir()
        partial.unlink()

    monkeypatch.setattr(os, "fsync", sweep)
    write_atomically(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
