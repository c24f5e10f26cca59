"""Give the ranks and loader workers of one machine one file of decoded images."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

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
            room = _usual_room() if gigabytes is None else int(gigabytes * 1e9)
            stack.enter_context(keeping(file, room))
        yield


def _usual_room() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(shutil.disk_usage(tempfile.gettempdir()).free // 4, memory // 2)
