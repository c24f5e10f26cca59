"""Give the ranks and loader workers of one machine one file of decoded images."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path

from mmengine import dist

from mmsid.errors import require
from mmsid.io.decoded import keeping


@contextmanager
def decoded_cache(gigabytes: float | None = None) -> Iterator[None]:
    """Keep what ``LoadImage`` decodes, in the temporary folder. Every rank must enter it.

    Args:
        gigabytes: The most to keep. By default a quarter of the free space, and no more than
            half the memory, past which reading the pixels back may be slower than decoding them.
    """
    require(
        gigabytes is None or (isinstance(gigabytes, int | float) and 0 <= gigabytes < 1e6),
        f"decoded_cache_gb is a number of gigabytes, or 0 for no cache, not {gigabytes!r}.",
    )
    with ExitStack() as stack:
        if gigabytes != 0 and os.name == "posix":
            with tempfile.NamedTemporaryFile(prefix="mmsid-") as own:
                files = dist.all_gather_object((host := socket.gethostname(), own.name))
                first = next(name for at, name in files if at == host and os.path.exists(name))
                file = stack.enter_context(open(first, "r+b", buffering=0))
                dist.barrier()  # The names go now, so that even a kill leaves nothing behind.
            if gigabytes is None:  # Other runs may be filling the same disk.
                reserve = shutil.disk_usage(tempfile.gettempdir()).free * 3 // 4
                stack.enter_context(keeping(file, _spare_memory(), reserve))
            else:
                stack.enter_context(keeping(file, int(gigabytes * 1e9)))
        yield


def _spare_memory(root: Path = Path("/")) -> int:
    """A temporary folder may lie in memory, and then counts towards a container's limit."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2]
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controller, name = line.split(":", 2)
        own = root / "sys/fs/cgroup" / controller / name.lstrip("/")
        for folder, file in product((own, *own.parents), ("memory.max", "memory.limit_in_bytes")):
            with suppress(OSError, ValueError):  # There is no such group, or it says "max".
                sizes.append(int((folder / file).read_text()) // 4)
    return min(sizes)
