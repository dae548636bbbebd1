"""Batches that another thread reads ahead arrive in order, with their faults and their clean-up."""

import threading

import pytest

from vaultflow.core.feeds.ahead import ahead


def numbers(threads, fault_at=None):
    try:
        for number in range(5):
            threads.append(threading.get_ident())
            if number == fault_at:
                raise ValueError("bad batch")
            yield number
    finally:
        threads.append(threading.get_ident())


def test_a_fault_follows_the_batches_before_it():
    read = []
    with pytest.raises(ValueError, match="bad batch"):
        read.extend(ahead(numbers([], fault_at=3)))
    assert read == [0, 1, 2]


def test_a_reader_that_is_left_early_is_closed_by_the_thread_that_opened_it():
    threads = []
    batches = ahead(numbers(threads))
    assert next(batches) == 0
    batches.close()
    assert len(threads) == 3
    assert len(set(threads)) == 1
    assert threading.get_ident() not in threads
