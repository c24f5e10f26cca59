"""Decide which fakes form a subset, and which reals they are scored against."""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mmsid.datasets.names import GENERATORS_WITH_CLASSES, OJHA_GENERATORS, subset_key, subset_name
from mmsid.io.labels import FAKE, REAL, SHARED


class Place(NamedTuple):
    """A label, with the folder names above its folder (the root's first) and those below."""

    label: int
    above: tuple[str, ...]
    below: tuple[str, ...] = ()


class _Claim(NamedTuple):
    """The subset that a place names, and whether a folder above the label names it."""

    label: int
    name: str
    above: bool


def name_subsets(places: Sequence[Place], wanted: Collection[str] = ()) -> list[str]:
    """Return each place's subset, which is ``SHARED`` for reals that serve several.

    Args:
        places: All the places of one benchmark.
        wanted: Names that are known to be subsets. Their spelling is kept.
    """
    spelling = {subset_key(name): name for name in wanted}
    wrappers = _wrappers(places, spelling.keys() or GENERATORS_WITH_CLASSES)
    claims = [_claim(place, wrappers) for place in places]
    moved = _move_reals(claims)
    names = (moved.get(claim, claim.name) for claim in claims)
    return [spelling.setdefault(subset_key(name), subset_name(name)) for name in names]


def _wrappers(places: Sequence[Place], subsets: Collection[str]) -> tuple[str, ...]:
    """The folders that hold all the fakes, and so tell none of them apart."""
    paths = [place.above for place in places if place.label == FAKE] or [p.above for p in places]
    common = _common_start(paths)
    first_subset = (depth for depth, name in enumerate(common) if subset_key(name) in subsets)
    return common[: next(first_subset, None)]


def _common_start(paths: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    levels = map(set, zip(*paths, strict=False))
    return tuple(name for (name,) in itertools.takewhile(lambda names: len(names) == 1, levels))


def _claim(place: Place, wrappers: tuple[str, ...]) -> _Claim:
    depth = len(_common_start([place.above, wrappers]))
    if depth < len(place.above):
        return _Claim(place.label, place.above[depth], above=True)
    return _Claim(place.label, place.below[0] if place.below else place.above[-1], above=False)


def _move_reals(claims: Sequence[_Claim]) -> dict[_Claim, str]:
    """Where some fakes have no reals of their name, share the reals that are free."""
    fakes = {subset_key(claim.name) for claim in claims if claim.label == FAKE}
    reals = {claim: subset_key(claim.name) for claim in claims if claim.label == REAL}
    sources = set(reals.values())
    if fakes <= sources:
        return {}
    # Ojha scores 'guided' against ImageNet and the rest against LAION. Anyone may have a 'dalle'.
    is_ojha = sources == {"imagenet", "laion"} and fakes & (OJHA_GENERATORS - {"dalle"})
    return {
        claim: "guided" if is_ojha and key == "imagenet" else SHARED
        for claim, key in reals.items()
        if not (claim.above and key in fakes) and not key.endswith(f"/{SHARED}")
    }
