"""The file of decoded images, against Pillow."""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmsid.errors import ImageError
from mmsid.io import decoded
from mmsid.io.decoded import keeping, read_once
from mmsid.io.images import read_image


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("images"), np.random.default_rng(0)
    paths = [folder / f"{number}.{('png', 'jpg')[number % 2]}" for number in range(40)]
    for number, path in enumerate(paths):
        Image.fromarray(rng.integers(256, size=(64 + number, 70, 3), dtype=np.uint8)).save(path)
    return paths


@pytest.fixture
def decodings(monkeypatch):
    seen = []
    monkeypatch.setattr(decoded, "read_image", lambda path: seen.append(path) or read_image(path))
    return seen


@pytest.fixture
def store():
    with tempfile.TemporaryFile() as file, keeping(file, 10**9):
        yield file


def all_right(paths):
    return all(np.array_equal(read_once(path), Image.open(path)) for path in paths)


@given(st.lists(st.integers(0, 39), max_size=60), st.integers(0, 400_000), st.integers(1, 50))
def test_any_order_room_and_collision_gives_pillows_pixels(files, order, room, slots):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryFile() as file:
        patch.setattr(decoded, "_SLOTS", slots)
        with keeping(file, room):
            assert all_right(files[number] for number in order)
        assert os.fstat(file.fileno()).st_size <= decoded._TABLE_BYTES + room


def test_a_file_is_decoded_once_and_only_while_it_is_kept(files, decodings):
    with tempfile.TemporaryFile() as file, keeping(file, 10**9):
        for _ in range(3):
            assert all_right(files[:1])
            read_once(files[0])[:] = 0  # As a careless transform does.
    assert len(decodings) == 1
    read_once(files[0])
    assert len(decodings) == 2


def test_a_disk_that_is_down_to_its_reserve_takes_nothing(files):
    with tempfile.TemporaryFile() as file, keeping(file, 10**9, reserve=2**62):
        assert all_right(files[:2])
        assert os.fstat(file.fileno()).st_size == 0


def test_workers_fill_it_at_once_and_for_each_other(files, store, decodings):
    with ProcessPoolExecutor(4, multiprocessing.get_context("fork")) as pool:
        assert all(pool.map(all_right, [files[start::2] * 2 for start in (0, 1, 0, 1)]))
    assert all_right(files)
    assert len(decodings) <= 1  # Two files share a slot once in ten thousand runs.


def test_a_changed_file_is_read_again_and_a_broken_one_refused(files, store, tmp_path):
    path = tmp_path / "image.png"
    for source in files[:3]:
        path.write_bytes(source.read_bytes())
        assert all_right([path, path])
    path.write_bytes(files[0].read_bytes()[:500])
    for broken in (path, path, tmp_path / "missing.png"):
        with pytest.raises(ImageError):
            read_once(broken)


@pytest.mark.parametrize("whole_writes", range(4))
def test_a_disk_that_fills_at_any_write_costs_only_time(files, store, monkeypatch, whole_writes):
    write, calls = os.pwrite, []

    def filling(file, data, offset):
        calls.append(offset)
        if len(calls) == whole_writes + 2:
            raise OSError(28, "No space left on device")
        data = bytes(data)
        return write(file, data[:5] if len(calls) == whole_writes + 1 else data, offset)

    monkeypatch.setattr(os, "pwrite", filling)
    assert all_right(files[:4] * 3)
