"""Name the figures that are drawn of inputs, and tell them from inputs."""

import hashlib
import os

SUFFIX = ".explain.png"
HEATMAP_SUFFIX = ".heatmap.png"
SUMMARY = "explain.json"
_NAME_BYTES = 200


def distinct_name(*paths: str) -> str:
    """The paths' last parts, cut to a legal length, and a hash that keeps namesakes apart."""
    whole = [os.fsencode(os.path.abspath(path)) for path in paths]
    stem = b"+".join(os.path.basename(path)[: _NAME_BYTES // len(paths)] for path in whole)
    digest = hashlib.sha256(b"\0".join(whole)).hexdigest()
    return f"{stem.decode(errors='ignore')}.{digest[:10]}"


def is_output(path: str) -> bool:
    """Whether ``mmsid explain`` gives its own files such a name, in whichever folder."""
    return path.endswith(SUFFIX) or os.path.basename(path) == SUMMARY
