"""The slow imports, which every command of ``tests.forked`` inherits."""

import warnings

from mmsid.compat import skip_broken_multimodal

with warnings.catch_warnings(action="ignore"):
    skip_broken_multimodal()
    import mmpretrain.models  # noqa: F401

    import mmsid.apis.runs
    import mmsid.models  # noqa: F401
