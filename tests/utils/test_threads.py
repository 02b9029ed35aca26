"""Sharing out the rows of a matrix among threads."""

import threading

import numpy as np
import pytest

from deap_fs._utils.threads import Threaded


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("rows", [0, 1, 7, 100])
def test_each_row_is_done_once_in_shares_within_the_limit(n_jobs, rows):
    matrix, shares = np.arange(2.0 * rows).reshape(rows, 2), []

    def function(share):
        shares.append(len(share))
        return share.sum(axis=1)

    assert Threaded(n_jobs, 6)(function, matrix).tolist() == matrix.sum(axis=1).tolist()
    assert sum(shares) == rows
    assert all(0 < size <= 6 for size in shares)


def test_an_error_in_another_thread_reaches_the_caller():
    both_at_work = threading.Barrier(2, timeout=60)

    def function(share):
        both_at_work.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError
        return share[:, 0]

    caller = threading.current_thread()
    with pytest.raises(ZeroDivisionError):
        Threaded(2, 100)(function, np.ones((4, 1)))
