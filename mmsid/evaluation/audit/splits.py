"""List every split of what ``--data-root`` takes, each file once."""

import os
import re
from collections.abc import Hashable

from mmsid.datasets.file_list import Group, Listing
from mmsid.datasets.listing import list_images
from mmsid.errors import InputError, require

# How the listing says that a split is not there, rather than that it cannot be read.
_ABSENT = re.compile(r" has no (\w+ images|rows for the \w+ split)| needs a split column")


def list_splits(data: str) -> dict[str, Listing]:
    """List the splits that have images, from train to test.

    A folder that is listed for two splits, such as a lone ``train``, counts for the first.
    """
    require(data and os.path.exists(os.path.expanduser(data)), f"{data!r} does not exist.")
    listings, absences = {}, []
    seen: set[Hashable] = set()
    for split in ("train", "val", "test"):
        try:
            listing = list_images(data, "", split, None)
        except InputError as error:
            if not _ABSENT.search(str(error)):
                raise
            absences.append(error)
            continue
        listing.groups = [group for group in listing.groups if _identity(group) not in seen]
        seen.update(map(_identity, listing.groups))
        if listing.groups:
            listings[split] = listing
    if not listings:
        raise absences[0]
    return listings


def _identity(group: Group) -> Hashable:
    return group.folder, bytes(group.names[0])
