"""Work on our threads leaves the caller's BLAS as it was."""

from contextlib import ExitStack

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from posterity.numerics.arrays import in_chunks
from posterity.numerics.threads import one_blas_thread, threaded_map


def fewest_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_blas_is_limited_only_while_chunks_run():
    with threadpool_limits(2, "blas"):
        assert in_chunks(lambda rows: np.array([fewest_threads()]), 4, 1).tolist() == [1] * 4
        assert fewest_threads() == 2


def test_callers_that_overlap_restore_it():
    with threadpool_limits(2, "blas"), ExitStack() as second:
        with one_blas_thread():
            second.enter_context(one_blas_thread())
        assert fewest_threads() == 1
        second.close()
        assert fewest_threads() == 2


def test_a_stream_is_mapped_in_order_without_being_read_far_ahead():
    taken = []
    answers = threaded_map(lambda x: x * x, (taken.append(x) or x for x in range(100)), ahead=3)
    assert (next(answers), len(taken)) == (0, 4)
    assert list(answers) == [x * x for x in range(1, 100)]
