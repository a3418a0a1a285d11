"""Work on our threads leaves the caller's BLAS as it was."""

from contextlib import ExitStack

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from posterity.numerics.arrays import in_chunks
from posterity.numerics.blas import one_blas_thread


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
