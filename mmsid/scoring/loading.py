"""Choose what runs a model: a cached ONNX graph on a CPU in fp32, and PyTorch otherwise."""

import contextlib
import ctypes
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

import mmsid
from mmsid.allocator import keep_some_freed_memory
from mmsid.errors import InputError
from mmsid.io.atomic import write_atomically
from mmsid.io.cache import cache_folder
from mmsid.scoring.card import Card
from mmsid.scoring.onnx_runtime import OnnxRuntime

if TYPE_CHECKING:
    from mmsid.scoring.restore import Restored

_GRAPHS_KEPT = 16
_CHECKSUM_BYTES = 32


class Runtime(Protocol):
    """Maps RGB uint8 NHWC crops to their logits and their maps of evidence."""

    batch: int

    def start_thread(self) -> None: ...

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


class Loaded(NamedTuple):
    """``restored`` is None where a cached graph made PyTorch needless."""

    card: Card
    runtime: Runtime
    restored: "Restored | None" = None


def default_device() -> str:
    """This rank's GPU if there is one. Without a driver, torch is not imported to ask."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        return "cpu"
    return f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}"


def load(
    path: Path, digest: str, device: str, precision: str, say: Callable[[str], None]
) -> Loaded:
    """Load a checkpoint whose hash is ``digest``. ``say`` hears of anything slow."""
    keep_some_freed_memory()
    by_graph = device == "cpu" and precision == "fp32"
    cached = cache_folder() / "graphs" / f"{digest}-{_code_version()}.graph"
    graph = _read(cached) if by_graph else None
    if not graph:
        from mmsid.scoring.network import TorchRuntime
        from mmsid.scoring.restore import is_all_ours, restore

        restored = restore(path)
        # We could not tell when another package's code has changed.
        exportable = restored.card.task == "images" and is_all_ours(restored.model)
        if by_graph and graph is None and exportable:
            say("Converting the model for this CPU. Later runs start at once.")
            graph = _export(restored, digest, cached)
        if not graph:
            return Loaded(restored.card, TorchRuntime(restored.model, device, precision), restored)
    runtime = OnnxRuntime(graph)
    return Loaded(runtime.card, runtime)


def _code_version() -> str:
    """A graph is stale once the code that it was traced from changes."""
    package, digest = Path(mmsid.__file__).parent, hashlib.sha256()
    for folder in ("models", "ops", "scoring"):
        for file in sorted((package / folder).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def _read(cached: Path) -> bytes | None:
    """The graph; nothing for a model that has none; or None if the cache does not know."""
    try:
        content = cached.read_bytes()
    except OSError:
        return None
    graph, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
    return graph if hashlib.sha256(graph).digest() == checksum else None


def _export(restored: "Restored", digest: str, cached: Path) -> bytes:
    from mmsid.scoring.graph import export_graph

    try:
        graph, _ = export_graph(restored, digest)
    except InputError:
        graph = b""
    with contextlib.suppress(InputError, OSError):  # A read-only cache only costs time.
        write_atomically(cached, graph + hashlib.sha256(graph).digest())
        for old in sorted(cached.parent.glob("*.graph"), key=os.path.getmtime)[:-_GRAPHS_KEPT]:
            old.unlink()
    return graph
