"""Read the lists that come with the video benchmarks."""

import json
import re
from pathlib import Path
from typing import Any

from mmsid.datasets.manifests import distinct_rows
from mmsid.datasets.videos.folders import stem
from mmsid.errors import InputError, require
from mmsid.io.labels import label_named
from mmsid.io.manifest import read_manifest

_CELEB_LINE = re.compile(r"(?:[01]\s+)?(?:\./)?([\w-]+)/(?:videos/)?([\w-]+\.mp4)", re.IGNORECASE)


def read_pairs(path: Path) -> list[list[str]]:
    """A split of FaceForensics++."""
    pairs = _read_json(path)
    require(
        isinstance(pairs, list)
        and pairs
        and all(isinstance(p, list) and list(map(type, p)) == [str, str] for p in pairs),
        f'{path} is not a split of FaceForensics++, which is a list of pairs like ["953", "974"].',
    )
    return pairs


def read_celeb_list(path: Path) -> list[tuple[int, str, str]]:
    """Each line's number, folder and stem. Its digit is 1 for real, and is passed over."""
    rows = []
    for number, line in enumerate(_read_text(path).splitlines(), 1):
        if line := line.strip().replace("\\", "/"):
            match = _CELEB_LINE.fullmatch(line)
            if match is None:
                example = "0 Celeb-synthesis/id1_id9_0007.mp4"
                raise InputError(f"{path}, line {number}: {line[:80]!r} is not like {example!r}.")
            rows.append((number, match[1], stem(match[2])))
    require(rows, f"{path} is empty.")
    return rows


def read_dfdc_labels(path: Path) -> dict[str, int]:
    """Each stem's label, from ``labels.csv`` or ``metadata.json``."""
    labels = _table_labels(path) if path.suffix.lower() == ".csv" else _json_labels(path)
    require(labels, f"{path} lists no videos.")
    return labels


def _table_labels(path: Path) -> dict[str, int]:
    rows = (row._replace(path=stem(row.path)) for row in read_manifest(path))
    return {name: row.label for name, row in distinct_rows(path, path.parent, rows).items()}


def _json_labels(path: Path) -> dict[str, int]:
    entries, labels = _read_json(path), {}
    require(isinstance(entries, dict), f"{path} does not map file names to their labels.")
    for name, entry in entries.items():
        label = label_named(str(entry.get("label"))) if isinstance(entry, dict) else None
        if label is None:
            raise InputError(f"{path} gives {name} no label of REAL or FAKE.")
        labels[stem(name)] = label
    return labels


def _read_json(path: Path) -> Any:
    try:
        return json.loads(_read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not JSON: {error}.") from error


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
