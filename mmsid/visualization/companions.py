"""Find the stress test and the audit that belong in a report."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mmsid.io.labels import SPLIT_NAMES
from mmsid.visualization.audit import build_audit
from mmsid.visualization.columns import Entry
from mmsid.visualization.stress_curves import build_stress

_FORMAT = 1


class Companions(NamedTuple):
    """The content of each file that belongs, and a note on each that does not."""

    stress: Entry | None
    audit: Entry | None
    notes: list[str]


def find_companions(folder: str | Path, model: str, data: str | Path) -> Companions:
    """Read the ``stress.json`` of this model and the ``audit.json`` of this data in ``folder``.

    It never raises. An empty ``model`` or ``data`` is unknown, and matches nothing.
    """
    notes: list[str] = []

    def read(
        name: str, build: Callable[[Entry], object], of: str, belongs: Callable[[Entry], bool]
    ) -> Entry | None:
        if not os.path.isfile(path := Path(folder, name)):
            return None
        fault = "is damaged, or of another version of mmsid"
        try:
            content = json.loads(path.read_bytes())
            if content["format"] == _FORMAT:
                build(content)
                if belongs(content):
                    return content
                fault = f"is not known to be of this {of}"
        except Exception:  # Any value in it may be missing, or of any type.
            pass
        notes.append(f"The {name} in this folder is left out: it {fault}.")
        return None

    stress = read("stress.json", build_stress, "model", lambda s: _same_model(s["model"], model))
    audit = read("audit.json", build_audit, "data", lambda a: _same_data(a["root"], data))
    return Companions(stress, audit, notes)


def _same_model(one: str, other: str) -> bool:
    """By the hash and the settings after it: a checkpoint may have been renamed."""
    return "@" in other and one.rpartition("@")[2] == other.rpartition("@")[2]


def _same_data(root: str, data: str | Path) -> bool:
    """Whether they are one folder or manifest, or one is the folder of a split of the other."""
    if not data:
        return False
    outer, inner = sorted((Path(root), Path(data).expanduser().resolve()))
    return inner == outer or (inner.parent == outer and inner.name.lower() in SPLIT_NAMES)
