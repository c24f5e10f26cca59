import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mmsid.scoring.pool import ordered_map

either = pytest.mark.parametrize("background", [False, True])


@either
def test_results_keep_their_order_and_an_endless_source_is_read_only_a_little_ahead(background):
    source = itertools.count()

    def work(number):
        time.sleep(0.01 * (number % 3 == 0))
        return -number

    with ThreadPoolExecutor(3) as pool:
        results = ordered_map(work, source, pool, 5, background)
        assert list(itertools.islice(results, 20)) == [-n for n in range(20)]
        results.close()
    assert next(source) <= 20 + 5 + 2


@either
def test_a_failing_source_raises_after_its_results(background):
    with ThreadPoolExecutor(2) as pool:
        results = ordered_map(abs, (1 / n for n in (1, 0)), pool, 5, background)
        assert next(results) == 1
        with pytest.raises(ZeroDivisionError):
            next(results)
