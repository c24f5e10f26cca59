"""Training with the file of decoded images."""

import os
import tempfile
from collections import Counter

import pytest
import torch.distributed as dist
import torch.multiprocessing

from mmsid import InputError, apis
from mmsid.engine.decoded_cache import _spare_memory, decoded_cache
from mmsid.io import decoded
from tests import runs, trees


@pytest.mark.parametrize("workers", [0, 2])
def test_each_image_is_decoded_once_and_the_weights_are_the_same(tmp_path, monkeypatch, workers):
    data, log, read = trees.plain(tmp_path / "data"), tmp_path / "log", decoded.read_image

    def logged(path):
        with log.open("a") as file:
            print(path, file=file)
        return read(path)

    monkeypatch.setattr(decoded, "read_image", logged)
    for name, options, times in (("on", {}, 1), ("off", {"decoded_cache_gb": 0}, 2)):
        log.write_text("")
        options["train_dataloader.num_workers"] = workers
        apis.train(runs.tiny(data, tmp_path / name, options))
        assert set(Counter(log.read_text().splitlines()).values()) == {times}
    assert runs.same_weights(tmp_path / "on/epoch_2.pth", tmp_path / "off/epoch_2.pth")


def test_the_file_has_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with decoded_cache():
        assert os.fstat(decoded._in_use[-1]._file).st_nlink == 0
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("group", "limit"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/docker/a", "memory/memory.limit_in_bytes")],
)
def test_a_containers_memory_limit_bounds_it(tmp_path, group, limit):
    for name, text in (("proc/self/cgroup", group), (f"sys/fs/cgroup/{limit}", "4000\n")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert _spare_memory(tmp_path) == 1000


@pytest.mark.parametrize("setting", [-1, "lots", float("nan")])
def test_a_bad_limit_is_named(setting):
    with pytest.raises(InputError, match="decoded_cache_gb"), decoded_cache(setting):
        pass


def rank_reads(rank, folder, image):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    with decoded_cache():
        if rank == 0:
            decoded.read_once(image)
        dist.barrier()
        decoded.read_image = None
        assert decoded.read_once(image).ndim == 3
        dist.barrier()
    dist.destroy_process_group()


def test_one_rank_finds_what_another_has_decoded(tmp_path):
    arguments = tmp_path, trees.image(tmp_path / "image.png")
    torch.multiprocessing.spawn(rank_reads, arguments, nprocs=2)
