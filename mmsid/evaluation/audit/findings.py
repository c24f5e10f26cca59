"""Put an audit's results into sentences. Names from the user's data are left as they are."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from mmsid.errors import some
from mmsid.evaluation.audit.classifier import FOLDS
from mmsid.evaluation.audit.properties import Property
from mmsid.evaluation.audit.shortcuts import LIMIT
from mmsid.io.labels import CLASSES

Entry = Mapping[str, Any]

_GENERAL_ADVICE = "Draw both classes with the same mix of formats and sizes."


def describe_auc(entry: Entry) -> str:
    """An entry's AUC with its interval, or a dash."""
    if entry["auc"] is None:
        return "-"
    low, high = entry["auc_ci"]
    return f"{entry['auc']:.1f} ({low:.1f} to {high:.1f})"


def verdict(name: str, entry: Entry) -> str:
    """One sentence on whether the set called ``name`` has a shortcut."""
    if entry["auc"] is None:
        counts = " and ".join(f"{entry[label]:,} {label}" for label in CLASSES)
        return f"Cannot judge {name}: it has {counts} images, and needs {FOLDS} of each."
    reach = f"format and size alone reach an AUC of {describe_auc(entry)}"
    if entry["shortcut"]:
        return f"Shortcut in {name}: {reach}, through {_causes(entry)}."
    if entry["auc"] > LIMIT:
        return f"No shortcut proven in {name}: {reach}, which more images would settle."
    return f"No shortcut found in {name}: {reach}."


def findings(audit: Entry) -> list[str]:
    """The verdict on each split, then the leaks and the broken files."""
    lines = [line for name, split in audit["splits"].items() for line in _on_split(name, split)]
    for later, earlier in dict.fromkeys(map(_between, audit["leaks"])):
        leaks = [leak for leak in audit["leaks"] if _between(leak) == (later, earlier)]
        identical = sum(leak["identical"] for leak in leaks)
        lines.append(
            f"Leak: {later} shares {_images(len(leaks))} with {earlier} "
            f"({identical:,} identical, {len(leaks) - identical:,} near-duplicate)."
        )
    if len(audit["splits"]) > 1 and not audit["leaks"]:
        lines.append("No image was found in two splits.")
    if audit["broken"]:
        counts = Counter(f"{CLASSES[file['label']]} in {file['split']}" for file in audit["broken"])
        where = ", ".join(f"{count:,} {place}" for place, count in counts.items())
        lines.append(f"Broken and left out: {_images(counts.total())} ({where}).")
    return lines


def advice(audit: Entry, properties: Mapping[str, Property]) -> list[str]:
    """What to do about each finding, said once."""
    splits = audit["splits"].values()
    entries = [entry for split in splits for entry in (split, *split["subsets"].values())]
    lines = [line for entry in entries for line in remedies(entry, properties)]
    if audit["leaks"]:
        lines.append(
            "Keep each shared image in one split only. Split by original, so that its copies "
            "and the fakes made from it stay with it."
        )
    if audit["broken"]:
        lines.append("Fetch the broken files again, or remove them.")
    return list(dict.fromkeys(lines))


def remedies(entry: Entry, properties: Mapping[str, Property]) -> list[str]:
    """What to do about one set's shortcut, if it has one."""
    if not entry["shortcut"]:
        return []
    return [properties[key].advice for key in entry["causes"]] or [_GENERAL_ADVICE]


def _on_split(name: str, split: Entry) -> Iterator[str]:
    yield verdict(name, split)
    biased = [
        f"{subset} (AUC {entry['auc']:.1f}, {_causes(entry)})"
        for subset, entry in sorted(split["subsets"].items(), key=lambda s: -(s[1]["auc"] or 0))
        if entry["shortcut"]
    ]
    if biased:
        count = f"{len(biased)} of the {len(split['subsets'])}"
        yield f"Shortcut in {count} subsets of {name}: {some(biased, most=3)}."


def _causes(entry: Entry) -> str:
    titles = [entry["properties"][key]["title"] for key in entry["causes"]]
    if not titles:
        return "several properties together"
    return " and ".join(filter(None, (", ".join(titles[:-1]), titles[-1])))


def _between(leak: Entry) -> tuple[str, str]:
    return leak["split"], leak["other_split"]


def _images(count: int) -> str:
    return f"{count:,} {'image' if count == 1 else 'images'}"
