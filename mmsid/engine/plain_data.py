"""Read and write PyTorch and safetensors files as plain data: tensors, numbers and text."""

import hashlib
import io
import json
import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from mmsid.errors import InputError
from mmsid.io.atomic import write_atomically

SAFETENSORS = ".safetensors"
_CHECKSUM = "checksum"
_FOLDER = 0x10  # PyTorch leaves the tensor of a zip entry with this attribute unfilled.
# What SAFE's script and MMEngine's own runner pickle beside the weights. We need none of it.
_IGNORED = (
    "argparse.Namespace",
    "builtins.getattr",
    "mmengine.logging.history_buffer.HistoryBuffer",
    "numpy.dtype",
    "numpy.ndarray",
    *(
        f"numpy.{core}.multiarray.{name}"
        for core in ("core", "_core")
        for name in ("_reconstruct", "scalar")
    ),
)


class _Ignored:
    """Takes the place of a pickled object, so that none of that object's code runs."""

    def __init__(self, *args: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def save(content: dict[str, Any], path: Path) -> None:
    """Write the whole file or leave the old one. Safetensors hold ``state_dict`` and ``meta``."""
    if path.suffix.lower() == SAFETENSORS:
        weights = {name: value.contiguous() for name, value in content["state_dict"].items()}
        text = json.dumps(content["meta"])
        # The format has no checksum. One entry holds both, as several come in a random order.
        text = json.dumps({_CHECKSUM: digest(weights, text), **json.loads(text)})
        write_atomically(path, safetensors.torch.save(weights, {"meta": text}))
        return
    buffer = io.BytesIO()
    torch.save(content, buffer)
    write_atomically(path, buffer.getvalue())


def load(path: Path) -> Any:
    """Read a file onto the CPU with PyTorch's restricted loader, which runs no code from it."""
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == SAFETENSORS:
                return _load_safetensors(file.read())
            _verify_checksums(file)
            stand_ins = [(_Ignored, name) for name in _IGNORED]
            with (
                torch.serialization.safe_globals([*stand_ins]),
                warnings.catch_warnings(action="ignore"),
            ):
                return torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # Unpickling a damaged file raises many kinds of error.
        raise InputError(f"Cannot read the checkpoint {path}: {_reason(error)}.") from error


def digest(weights: Mapping[str, torch.Tensor], text: str = "") -> str:
    """The SHA-256 of a text, and of each weight's name and bytes."""
    hashed = hashlib.sha256(text.encode())
    for name in sorted(weights):
        hashed.update(name.encode())
        hashed.update(weights[name].contiguous().view(-1).view(torch.uint8).numpy().data)
    return hashed.hexdigest()


def _load_safetensors(content: bytes) -> dict[str, Any]:
    weights = safetensors.torch.load(content)
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    notes = header.get("__metadata__", {})
    meta = json.loads(notes["meta"]) if "meta" in notes else {}
    if any(text.startswith(f'{{"{_CHECKSUM}"') for text in notes.values()):
        stored = meta.pop(_CHECKSUM)
        if stored != digest(weights, json.dumps(meta)):
            raise ValueError("the checksum differs")
    return {"state_dict": weights, **({"meta": meta} if meta else {})}


def _verify_checksums(file: io.BufferedReader) -> None:
    """PyTorch writes checksums and never reads them, so it would load altered weights."""
    if file.read(2) == b"PK":
        archive = zipfile.ZipFile(file)
        files = [entry for entry in archive.infolist() if not entry.is_dir()]
        if archive.testzip() or any(entry.external_attr & _FOLDER for entry in files):
            raise zipfile.BadZipFile
    file.seek(0)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return str(error.strerror)
    if isinstance(error, pickle.UnpicklingError) and (
        held := re.search(r"GLOBAL ([\w.]+)", str(error))
    ):
        return f"it holds {held[1]}, which is not plain data and could run code"
    return "it is damaged, or not a PyTorch checkpoint"
