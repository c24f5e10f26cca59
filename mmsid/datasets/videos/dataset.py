"""The dataset of real and forged face videos."""

import os
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mmsid.datasets.base import Items, LabelledDataset, Pipeline
from mmsid.datasets.benchmarks import Benchmarks
from mmsid.datasets.file_list import FileList, Listing
from mmsid.datasets.transforms import SelfBlend
from mmsid.datasets.videos.layouts import Request
from mmsid.datasets.videos.listing import list_videos
from mmsid.datasets.videos.video import Video, losses, read_video
from mmsid.errors import ImageError, InputError, require, some
from mmsid.io.labels import FAKE, REAL, SHARED
from mmsid.registry import DATASETS

SELF_BLEND = "self-blend"


@DATASETS.register_module()
class FaceVideoDataset(LabelledDataset):
    """Real (0) and fake (1) videos, each a folder of aligned face crops.

    In training an item is one frame of a video's main face. In validation and testing it is a
    whole video: a list of its frames' samples, which ``mmsid.collate`` stacks. A sample starts
    with ``img_path``, ``gt_label``, ``subset``, ``video``, ``face`` and ``sample_idx``.
    ``metainfo['face_cuts']`` lists each ``size`` and ``margin`` that the crops have, and None for
    crops that another program made.

    Args:
        data_root: What ``mmsid faces`` wrote, or a benchmark that comes as crops.
        split: ``'train'``, ``'val'`` or ``'test'``.
        benchmarks: As in ``SIDDataset``. The names of FF++ and DFD gain their compression.
        frames: The most frames to take of each face, evenly spread.
        faces: ``'main'`` or ``'all'``. By default all in a test of DFD or of your own folders,
            where a fake may show real people too, and the main one elsewhere.
        compression: Of FF++ and DFD: ``'c23'``, ``'c40'`` or ``'raw'``.
        splits: The folder of FF++'s ``train.json``, ``val.json`` and ``test.json``, if they do
            not lie in its tree.
        self_blend: Whether each real video comes a second time, as a fake for the pipeline's
            ``SelfBlend`` to forge. These form the subset ``self-blend``, and the reals are shared.
        keep_fakes: Whether to use the fakes on disk.
        seed: With a video's id, it decides the pipeline's draws in validation and testing.
            Every frame gets the same draws, so a self-blend is one steady forgery.
        any_margin: Whether a test may use crops of another margin than the model's training did.
        skip_broken: As in ``SIDDataset``, and for a video that has no crops too.
        pipeline: The transforms of one frame.
        indices: The items to keep, or their number: these are spread evenly over both classes.
        test_mode: Whether the videos are only scored. A test split may then have one class.
        metainfo: More metainfo, as in MMEngine.
        lazy_init: Whether to list the files on first use.
    """

    def __init__(
        self,
        data_root: str | os.PathLike[str] = "",
        split: str = "test",
        benchmarks: Benchmarks | None = None,
        frames: int = 50,
        faces: str | None = None,
        compression: str = "c23",
        splits: str | os.PathLike[str] = "",
        self_blend: bool = False,
        keep_fakes: bool = True,
        seed: int = 0,
        any_margin: bool = False,
        skip_broken: bool = False,
        pipeline: Pipeline = (),
        indices: int | Sequence[int] | None = None,
        test_mode: bool = False,
        metainfo: dict[str, Any] | None = None,
        lazy_init: bool = False,
    ) -> None:
        for name, value, least in (("frames", frames, 1), ("seed", seed, 0)):
            require(
                isinstance(value, int) and value >= least,
                f"{name} must be a whole number from {least} up, not {value!r}.",
            )
        require(faces in (None, "main", "all"), f"faces must be main or all, not {faces!r}.")
        require(
            faces != "all" or split != "train",
            "faces must be main in training, since a fake video's other faces may be real.",
        )
        require(
            compression in ("raw", "c0", "c23", "c40"),
            f"compression must be raw, c23 or c40, not {compression!r}.",
        )
        self.frames, self.faces, self.seed = frames, faces, seed
        self.self_blend, self.keep_fakes, self.any_margin = self_blend, keep_fakes, any_margin
        self._request = Request(split, compression, os.fspath(splits or ""))
        self._noun = "frames" if split == "train" else "videos"
        super().__init__(
            data_root,
            "",
            split,
            benchmarks,
            skip_broken,
            pipeline,
            indices=indices,
            test_mode=test_mode,
            metainfo=metainfo,
            lazy_init=lazy_init,
        )

    def _list(self) -> tuple[Items, Listing]:
        can_forge = any(isinstance(step, SelfBlend) for step in self.pipeline.transforms)
        require(
            can_forge or not self.self_blend,
            "self_blend=True needs mmsid.SelfBlend in the pipeline, straight after LoadImage.",
        )
        entries, listing = list_videos(self._sources[0], self._request, self.benchmarks)
        videos = [
            read_video(entry, self.frames, self._all_faces(entry.bystanders), self.self_blend)
            for entry in entries
            if self.keep_fakes or entry.label == REAL
        ]
        require(videos, f"{self.data_root} has no real {self.split} videos, and keep_fakes=False.")
        self._metainfo["face_cuts"] = self._cuts(videos)
        if self.self_blend:
            videos = list(_with_self_blends(videos))
        if loss := losses(videos):
            require(self.skip_broken, f"{loss} To go on without them, set skip_broken=True.")
            listing.warnings.append(loss)
        if self.split != "train":
            return [video.about() | {"crops": video} for video in videos], listing
        if can_forge and not self.self_blend:
            listing.warnings.append(
                "SelfBlend forges nothing, as the dataset lacks self_blend=True."
            )
        return FileList(videos), listing

    def _cuts(self, videos: list[Video]) -> list[dict[str, Any] | None]:
        examples = {video.cut: video.id for video in videos if not video.error}
        if self.split == "train" and len(examples) > 1:
            kinds = [
                f"{name!r} has size {cut[0]} and margin {cut[1]}"
                if cut
                else f"{name!r} is not from `mmsid faces`"
                for cut, name in examples.items()
            ]
            raise InputError(
                f"The training crops of {self.data_root} are not cut alike, which a model could "
                f"learn in place of the forgery: {some(kinds)}. Extract them all in one way."
            )
        return [{"size": cut[0], "margin": cut[1]} if cut else None for cut in examples]

    def _all_faces(self, bystanders: bool) -> bool:
        return self.faces == "all" if self.faces else bystanders and self.split == "test"

    def __getitem__(self, idx: int) -> Any:
        if self.split == "train":
            return super().__getitem__(idx)
        info = self.get_data_info(int(idx))
        video = info["crops"]
        if video.error:
            return [self._broken(info, ImageError(video.error))]
        seed = [self.seed, zlib.crc32(os.fsencode(video.id))]
        samples, state = [], np.random.get_state()
        try:
            for number in range(len(video.names)):
                np.random.seed(seed)
                samples.append(self._load(video.item(number) | {"sample_idx": info["sample_idx"]}))
        finally:
            np.random.set_state(state)
        return samples


def _with_self_blends(videos: list[Video]) -> Iterator[Video]:
    for video in videos:
        if video.label != REAL:
            yield video
            continue
        benchmark = "".join(video.subset.rpartition("/")[:2])
        yield video._replace(subset=benchmark + SHARED)
        if not video.error:
            name, subset = f"{video.id}#{SELF_BLEND}", benchmark + SELF_BLEND
            yield video._replace(id=name, subset=subset, label=FAKE, self_blend=True)
