import pytest

from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction


@pytest.fixture
def summary_of():
    """The summary of a model that calls everything fake, for {subset: (reals, fakes)}."""

    def build(sizes, more=(), **settings):
        rows = [
            Prediction(f"{subset}/{label}/{i}", label, subset, 1.0)
            for subset, counts in sizes.items()
            for label, count in enumerate(counts)
            for i in range(count)
        ]
        return summarize([*rows, *more], **settings)

    return build
