"""The report's section on the worst mistakes."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from mmsid.io.labels import FAKE, REAL, SHARED
from mmsid.visualization.columns import Entry
from mmsid.visualization.text import printable
from mmsid.visualization.thumbnails import make_thumbnails

_HEADINGS = {REAL: "Real, but called fake", FAKE: "Fake, but called real"}


class Card(NamedTuple):
    name: str
    subset: str
    score: str
    thumbnail: str


def build_gallery(runs: Mapping[str, Sequence[Entry]], thumbnails: bool) -> dict[str, list[Card]]:
    """Each run's ``mistakes`` of each class, by heading. Files are read only for thumbnails."""
    groups = {
        f"{heading} ({name})" if name else heading: [m for m in mistakes if m["label"] == label]
        for name, mistakes in runs.items()
        for label, heading in _HEADINGS.items()
    }
    # The groups take turns, so that each has its worst if time runs out.
    paths = (_file(m) for turn in zip_longest(*groups.values()) for m in turn if m)
    urls = make_thumbnails(paths) if thumbnails else {}
    return {heading: [_card(m, urls) for m in group] for heading, group in groups.items() if group}


def _card(mistake: Entry, urls: Mapping[str, str]) -> Card:
    return Card(
        printable(mistake.get("video") or mistake["path"]),
        printable(mistake["subset"].removesuffix(SHARED).rstrip("/")),
        f"{mistake['score']:.3f}",
        urls.get(_file(mistake), ""),
    )


def _file(mistake: Entry) -> str:
    return mistake["path"] or mistake["video"]
