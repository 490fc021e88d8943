"""Threads and progress bars for long work."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from .arrays import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

# So many floats, with a temporary of the same size, fit a core's own cache.
CACHED_VALUES = 2**16

_ROWS_WORTH_THREADS = 50_000
_SECONDS_BEFORE_BAR = 2.0
_bar_is_open = threading.Lock()


def thread_count() -> int:
    """How many threads to use: one inside someone else's pool, else what the usual limits allow."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    from joblib.parallel import get_active_backend

    backend, jobs = get_active_backend()
    limits = [_cores()]
    if jobs is not None:
        limits.append(backend.effective_n_jobs(jobs))
    openmp = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if openmp.isdigit():
        limits.append(int(openmp))
    elif multiprocessing.parent_process() is not None:
        return 1
    return max(1, min(limits))


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], *, uses_blas: bool = False
) -> list[Result]:
    """Map over items that each take a moment and release the GIL."""
    threads = min(thread_count(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        return list(progress(map(work, items), len(items)))
    # NumPy's error settings belong to a thread, so hand ours on.
    pool = ThreadPoolExecutor(threads, initializer=partial(np.seterr, **np.geterr()))
    try:
        with one_blas_thread() if uses_blas else nullcontext():
            return list(progress(pool.map(work, items), len(items)))
    finally:
        # On Ctrl-C, only the items in hand finish.
        pool.shutdown(cancel_futures=True)


def for_columns(work: Callable[[Item], Result], columns: Sequence[Item], rows: int) -> list[Result]:
    """Work on each column, in threads where the columns are long enough to gain from them."""
    if rows >= _ROWS_WORTH_THREADS:
        return in_threads(work, columns)
    return list(progress(map(work, columns), len(columns)))


def blocks(count: int, size: int) -> list[slice]:
    """Slices that cover `count` rows; one empty slice where there are none."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def by_blocks(work: Callable[[Floats], Floats], rows: Floats, size: int) -> Floats:
    """Apply row-wise work a block at a time, so that its temporaries stay small."""
    parts = in_threads(lambda block: work(rows[block]), blocks(len(rows), size), uses_blas=True)
    return np.concatenate(parts)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keep matrix products from starting threads of their own."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield the items, with a bar once they have taken a while. Only the outermost loop has one."""
    if total < 2 or not _someone_is_watching() or not _bar_is_open.acquire(blocking=False):
        yield from items
        return
    try:
        from tqdm import tqdm

        yield from tqdm(items, "outliers", total, leave=False, delay=_SECONDS_BEFORE_BAR)
    finally:
        _bar_is_open.release()


def _someone_is_watching() -> bool:
    if os.environ.get("PANDAS_OUTLIERS_PROGRESS") == "0" or sys.stderr is None:
        return False
    return getattr(sys.stderr, "isatty", bool)() or type(sys.stderr).__module__.startswith(
        "ipykernel"
    )


@cache
def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


@cache
def _thread_pools() -> Any:
    # SciPy brings a BLAS of its own, which the controller sees only once it is loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
