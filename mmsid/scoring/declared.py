"""The only types that a checkpoint may name: ours, and those that installed packages declare."""

from importlib.metadata import entry_points

from torch import nn

import mmsid.models  # noqa: F401  It fills the registry.
from mmsid.errors import blame, require
from mmsid.registry import MODELS

GROUP = "mmsid.models"


def model_part(kind: str) -> type[nn.Module]:
    """Look a type up ourselves: the registry would import and call any dotted name.

    ``kind`` is only compared. It matches an entry point's name, or the dotted path of its class.
    """
    scope, _, name = kind.partition(".")
    if scope == "mmsid" and name in MODELS.module_dict:
        return MODELS.module_dict[name]
    found = {
        entry.value: entry
        for entry in entry_points(group=GROUP)
        if kind in (entry.name, entry.value.replace(":", "."))
        or (scope, name) == ("mmsid", entry.name)
    }
    require(
        found,
        f"its model holds {kind}, which is not registered in mmsid, and no installed package "
        f"declares it as an entry point in '{GROUP}'. Install or declare it (docs/extending.md), "
        "or use `mmsid test` with its config",
    )
    require(len(found) == 1, f"{kind} is declared more than once, as {' and '.join(sorted(found))}")
    [(target, entry)] = found.items()
    with blame(f"{kind} is declared as {target}, which cannot be imported"):
        part = entry.load()
    require(
        isinstance(part, type) and issubclass(part, nn.Module),
        f"{kind} is declared as {target}, which is not a class of torch.nn.Module",
    )
    return part
