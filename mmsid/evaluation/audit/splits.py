"""List every split of what ``--data-root`` takes, each file once."""

import os
from collections.abc import Hashable

from mmsid.datasets.file_list import Group, Listing, NoSplitError
from mmsid.datasets.listing import list_images
from mmsid.datasets.names import SPLITS
from mmsid.errors import require


def list_splits(data: str) -> dict[str, Listing]:
    """List the splits that have images, from train to test.

    A folder that is listed for two splits, such as a lone ``train``, counts for the first.
    """
    require(data and os.path.exists(os.path.expanduser(data)), f"{data!r} does not exist.")
    listings, absences = {}, []
    seen: set[Hashable] = set()
    for split in SPLITS:
        try:
            listing = list_images(data, "", split, None)
        except NoSplitError as error:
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
