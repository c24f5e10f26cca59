"""Write the face crops of a folder of videos, in parallel, going on where a run stopped."""

import os
import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from pathlib import Path

import cv2

from mmsid.cores import cores_per_rank
from mmsid.errors import require
from mmsid.faces.build import build_detector, canonical_name
from mmsid.faces.detection import Detector
from mmsid.faces.extract import extract_faces
from mmsid.faces.inputs import Inputs, list_inputs
from mmsid.faces.resuming import check_folder, count_others, finished, source_bytes
from mmsid.io.atomic import write_atomically, writing
from mmsid.io.face_crops import Record, Settings, write_manifest, write_video
from mmsid.io.locks import only_writer


@dataclass
class Summary:
    """Counts over a run's inputs, those that an earlier run finished included."""

    videos: int
    other_files: int
    other_videos: int
    done: int = 0
    resumed: int = 0
    crops: int = 0
    frames: int = 0
    frames_without_face: int = 0
    failed: dict[str, str] = field(default_factory=dict)

    def add(self, video: str, record: Record) -> None:
        self.done += 1
        self.crops += sum(map(len, record.tracks))
        self.frames += len(record.frames_sampled)
        self.frames_without_face += len(record.frames_without_face)
        if record.error:
            self.failed[video] = record.error


def extract_folder(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    settings: Settings = Settings(),  # noqa: B008 (a tuple cannot change)
    face_model: str | None = None,
    workers: int | None = None,
    on_progress: Callable[[Summary], None] = lambda summary: None,
) -> Summary:
    """Mirror ``source`` in ``out``, with a folder of crops for each video or photograph.

    Args:
        source: A folder, or one file.
        out: A new folder, or one that a run with the same settings wrote to.
        settings: The detector, and how to sample and crop.
        face_model: The detector's weights, if not its default ones.
        workers: How many videos to work on at once; by default, one for each core.
        on_progress: Called before the first video and after each.
    """
    out, workers = Path(out), cores_per_rank() if workers is None else workers
    settings = settings.checked()
    require(workers >= 1, "--workers must be at least 1.")
    inputs = list_inputs(Path(source), out)
    detectors = [
        build_detector(settings.detector, face_model, settings.min_score)
        for _ in range(min(workers, len(inputs.videos)))
    ]
    settings = settings._replace(
        detector=canonical_name(settings.detector), weights=getattr(detectors[0], "weights", "")
    )
    require(out.is_dir() or not out.exists(), f"The output {out} is not a folder.")
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    with only_writer(out):
        check_folder(out, settings)
        return _extract(inputs, out, settings, detectors, on_progress)


def _extract(
    inputs: Inputs,
    out: Path,
    settings: Settings,
    detectors: list[Detector],
    on_progress: Callable[[Summary], None],
) -> Summary:
    others = count_others(out, inputs.videos)
    summary, pending = Summary(len(inputs.videos), inputs.other_files, others), []
    for name, path in inputs.videos.items():
        if record := finished(out / name, path, settings):
            summary.add(name, record)
        else:
            pending.append(name)
    summary.resumed = summary.done
    for name, path in inputs.label_files.items():
        write_atomically(out / name, path.read_bytes())

    idle: queue.SimpleQueue[Detector] = queue.SimpleQueue()
    for detector in detectors:
        idle.put(detector)

    def work(name: str) -> tuple[str, Record]:
        detector = idle.get()
        try:
            return name, _write_faces(inputs.videos[name], out / name, detector, settings)
        finally:
            idle.put(detector)

    on_progress(summary)
    with _threads(len(detectors)) as pool:
        for name, record in pool.imap_unordered(work, pending):
            summary.add(name, record)
            on_progress(summary)
    write_manifest(out)
    return summary


def _write_faces(video: Path, folder: Path, detector: Detector, settings: Settings) -> Record:
    size = source_bytes(video)
    record, tracks = extract_faces(video, detector, settings)
    record = record._replace(source_bytes=size)
    crops = (cv2.cvtColor(crop, cv2.COLOR_RGB2BGR) for track in tracks for crop in track)
    write_video(folder, record, (cv2.imencode(".png", crop)[1].tobytes() for crop in crops))
    return record


@contextmanager
def _threads(count: int) -> Iterator[ThreadPool]:
    """A pool that finishes the videos in hand when it is left, and starts no others.

    FFmpeg and OpenCV release the GIL. Unlike processes, threads cannot outlive a killed run and
    write into the folder of the next.
    """
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    pool = ThreadPool(count)
    try:
        yield pool
    finally:
        pool.terminate()
        pool.join()
        cv2.setNumThreads(before)
