"""The content of ``audit.json``, from the listed files and their scans."""

import filecmp
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mmsid.datasets.file_list import FileList, Group, Listing
from mmsid.evaluation.audit.findings import advice, findings
from mmsid.evaluation.audit.leaks import find_copies
from mmsid.evaluation.audit.properties import Crop, Property, properties
from mmsid.evaluation.audit.scan import Scan, was_read
from mmsid.evaluation.audit.shortcuts import compare_classes
from mmsid.evaluation.subsets import group_subsets
from mmsid.io.predictions import Prediction

FORMAT = 1


def summarize(
    data: str, listings: Mapping[str, Listing], scans: Mapping[str, Scan], crop: Crop
) -> dict[str, Any]:
    """Judge each split, and match the splits with one another. The result is plain data."""
    measured = properties(crop)
    files = {split: FileList(listing.groups) for split, listing in listings.items()}
    splits = {}
    for split, listing in listings.items():
        records = scans[split].records
        splits[split] = compare_classes(records[was_read(records)], measured)
        # Training pools its subsets, whereas each one is scored apart.
        judged = split != "train"
        splits[split]["subsets"] = _subsets(listing.groups, records, measured, judged)
    details = {
        "splits": splits,
        "leaks": list(_leaks(files, scans)),
        "broken": [
            {**_name(files[split][place]), "split": split, "error": error}
            for split in listings
            for place, error in sorted(scans[split].broken.items())
        ],
    }
    entries = [entry for split in splits.values() for entry in (split, *split["subsets"].values())]
    warnings = dict.fromkeys(line for listing in listings.values() for line in listing.warnings)
    return {
        "format": FORMAT,
        "data": data,
        "root": os.path.realpath(os.path.expanduser(data)),
        "crop": list(crop),
        "passed": not details["leaks"] and not any(entry["shortcut"] for entry in entries),
        "findings": [*findings(details), *warnings],
        "advice": advice(details, measured),
        **details,
    }


def _subsets(
    groups: Sequence[Group], records: np.ndarray, measured: Mapping[str, Property], judged: bool
) -> dict[str, dict[str, Any]]:
    """Compare each subset's fakes with the reals that a test would score them against."""
    subsets = group_subsets([Prediction("", group.label, group.subset) for group in groups])
    if len(subsets) == 1:
        return {}
    by_group = np.split(records, np.cumsum([len(group.names) for group in groups]))
    entries = {}
    for name, subset in subsets.items():
        members = np.concatenate([by_group[number] for number in subset.rows])
        among = len(subsets) if judged else None
        entries[name] = compare_classes(members[was_read(members)], measured, among)
    return entries


def _leaks(files: Mapping[str, FileList], scans: Mapping[str, Scan]) -> Iterator[dict[str, Any]]:
    for earlier, later in itertools.combinations(files, 2):
        matches = find_copies(*(scans[split].records["fingerprint"] for split in (later, earlier)))
        for place in np.flatnonzero(matches >= 0).tolist():
            copy, original = _name(files[later][place]), _name(files[earlier][matches[place]])
            yield {
                **copy,
                "split": later,
                **{f"other_{key}": value for key, value in original.items()},
                "other_split": earlier,
                "identical": filecmp.cmp(copy["path"], original["path"], shallow=False),
            }


def _name(file: Mapping[str, Any]) -> dict[str, Any]:
    return {"path": file["img_path"], "label": file["gt_label"]}
