"""Makes reads that do not depend on each other at the same time."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar, overload

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")

# For the whole process. GitHub allows 100 calls in flight, and replicas share that.
EXTRA_READERS = 16

_pool = ThreadPoolExecutor(EXTRA_READERS, thread_name_prefix="github-read")


def read_each(read: Callable[[A], B], items: Iterable[A]) -> list[B]:
    """Like `map`. If several fail, one of their errors is raised."""
    return _read_all([partial(read, item) for item in items])


@overload
def together(a: Callable[[], A], b: Callable[[], B], /) -> tuple[A, B]: ...
@overload
def together(
    a: Callable[[], A],
    b: Callable[[], B],
    c: Callable[[], C],
    d: Callable[[], D],
    e: Callable[[], E],
    /,
) -> tuple[A, B, C, D, E]: ...
def together(*reads: Callable[[], Any]) -> tuple[Any, ...]:
    return tuple(_read_all(reads))


def _read_all(reads: Sequence[Callable[[], A]]) -> list[A]:
    """The caller makes each read that no thread has begun, so a full pool only slows it down."""
    # The context holds the lease check and the log's fields.
    futures = [_pool.submit(copy_context().run, read) for read in reads[1:]]
    try:
        own = {0: reads[0]()} if reads else {}
        for place, future in enumerate(futures, start=1):
            if future.cancel():
                own[place] = reads[place]()
        return [own[n] if n in own else futures[n - 1].result() for n in range(len(reads))]
    finally:  # No read outlives the job that asked for it.
        wait([future for future in futures if not future.cancel()])
