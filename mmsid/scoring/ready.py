"""From a model's name to a model that is ready to score. A cached graph needs no torch here."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from mmsid.cores import cores_per_rank
from mmsid.errors import require
from mmsid.io.cache import short_hash
from mmsid.scoring import zoo
from mmsid.scoring.loading import default_device, load

if TYPE_CHECKING:
    from mmsid.faces import Detector
    from mmsid.scoring.faces import FaceScorer


class ModelFile(NamedTuple):
    """A zoo entry or a checkpoint. ``name`` ends in ``@digest``, which ties results to it."""

    name: str
    path: Path
    digest: str

    @classmethod
    def find(cls, model: str | Path) -> Self:
        name, path = zoo.locate(model)
        digest = short_hash(path)
        return cls(f"{name}@{digest}", path, digest)


class ReadyModel:
    """A loaded model, and how to feed it. The arguments are those of ``SIDInferencer``.

    Attributes:
        batch: How many images or videos a thread takes at a time.
        workers: How many threads :meth:`pool` has.
    """

    def __init__(
        self,
        model: str | Path,
        device: str | None,
        precision: str,
        workers: int | None,
        say: Callable[[str], None],
    ) -> None:
        require(workers is None or workers > 0, f"Workers must be 1 or more, not {workers}.")
        self.file = file = ModelFile.find(model)
        loaded = load(file.path, file.digest, str(device or default_device()), precision, say)
        self.card, self.runtime, self.restored = loaded.card, loaded.runtime, loaded.restored
        self.for_faces = self.card.task == "faces"
        # One video at a time takes all cores.
        self.batch = 1 if self.for_faces else self.runtime.batch
        self.workers = 1 if self.for_faces else workers or cores_per_rank()

    def pool(self) -> ThreadPoolExecutor:
        start = None if self.for_faces else self.runtime.start_thread
        return ThreadPoolExecutor(self.workers, initializer=start)

    def face_scorer(self, detector: "Detector | None", adapt: bool) -> "FaceScorer":
        from mmsid.scoring.faces import FaceScorer
        from mmsid.scoring.network import TorchRuntime

        assert self.restored is not None
        assert isinstance(self.runtime, TorchRuntime)
        return FaceScorer(self.restored, self.runtime, detector, adapt)
