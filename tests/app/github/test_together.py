"""Reads that are made at the same time."""

import threading

import pytest
import structlog

from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.lease import LEASE_CHECK
from truegreen_app.github.together import EXTRA_READERS, read_each, together

PATIENCE = 30


class LapsedError(Exception):
    pass


def test_reads_overlap_up_to_the_bound_and_keep_their_order():
    meeting, threads = threading.Barrier(EXTRA_READERS + 1), set()

    def read(number):
        threads.add(threading.get_ident())
        meeting.wait(PATIENCE)
        return number

    numbers = list(range(3 * meeting.parties))

    assert read_each(read, numbers) == numbers
    assert len(threads) == meeting.parties


def test_reads_within_reads_end_although_the_pool_is_full():
    many = range(3 * EXTRA_READERS)

    assert read_each(lambda n: sum(read_each(abs, [n, n])), many) == [2 * n for n in many]


def test_another_thread_has_the_jobs_lease_and_log_fields(bench):
    client, meeting = bench.client(bench.repository()), threading.Barrier(2)

    def lapse():
        raise LapsedError(structlog.contextvars.get_contextvars()["job"])

    def read():
        meeting.wait(PATIENCE)
        return client.describe()

    before = LEASE_CHECK.set(lapse)
    with structlog.contextvars.bound_contextvars(job="7"), pytest.raises(LapsedError, match="7"):
        together(lambda: meeting.wait(PATIENCE), read)
    LEASE_CHECK.reset(before)
    assert not bench.github.calls


def test_a_failure_waits_for_the_reads_under_way(bench):
    client, meeting, done = bench.client(bench.repository()), threading.Barrier(2), []

    def fail():
        meeting.wait(PATIENCE)
        raise NotFoundError("gone")

    def read():
        meeting.wait(PATIENCE)
        done.append(client.describe())

    with pytest.raises(NotFoundError):
        together(fail, read)
    assert done


def test_threads_that_lack_one_git_object_share_its_read(bench):
    repo = bench.repository()
    bench.github.faults.delay(0.05)

    read_each(bench.client(repo).git.commit, [repo.tip()] * 8)

    assert len(bench.github.calls.matching("/git/commits/")) == 1
