"""Independent jobs over every core, with results that do not depend on how many there are."""

import gc
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import is_dataclass
from typing import Any, TypeAlias, TypeVar

from knockon.errors import KnockonError
from knockon.runtime.codec import builder, parts_getter
from knockon.runtime.collector import collect_rarely, count_all_as_old, keep_freed_memory
from knockon.runtime.stack import further_frames, with_stack_room

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")

# Work that is over within this many seconds is not worth starting processes for.
_PATIENCE = 0.05
# Enough jobs to tell the pace of the rest.
_SAMPLE = 20
_CHUNKS_A_WORKER = 64
# Enough to send back the deepest code that lowering makes.
_FRAMES = 4000

# A process has one set of the solver's terms, and starting afresh frees Z3's context, so threads take turns.
_ONE_THREAD = threading.RLock()

_Work: TypeAlias = tuple[Callable[[Any, Any], Any], Any, Sequence[Any]]
_work: _Work


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_worker() -> bool:
    return multiprocessing.parent_process() is not None


def run_jobs(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Result]:
    """`function(shared, job)` for each job, in order."""
    results: list[Result] = []

    def receive(index: int, result: Result) -> None:
        results.append(result)
        if progress:
            progress(index + 1, len(jobs))

    for_each_result(function, shared, jobs, receive, workers=workers)
    return results


def for_each_result(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    receive: Callable[[int, Result], None],
    *,
    workers: int | None = None,
    are_long: bool = False,
) -> None:
    """Hands each job's index and result to `receive`, in order, while later jobs are still running.

    With `are_long`, a job may take seconds, so the first of many is not tried here while the other cores wait.
    """
    # A worker starts no workers of its own.
    most = 1 if is_worker() else workers or available_cores()

    def run_here() -> range:
        """Until the rest are worth workers. Gives those."""
        started, is_sure = time.monotonic(), are_long and len(jobs) >= _SAMPLE
        for index, job in enumerate(jobs):
            left = len(jobs) - index
            if most > 1 and left > 1 and (is_sure or _is_slow(time.monotonic() - started, index, left)):
                return range(index, len(jobs))
            receive(index, function(shared, job))
        return range(0)

    def run() -> None:
        rest = run_here()
        # The next call would count these jobs' garbage as old, and a server would never be rid of it.
        gc.collect(1)
        if rest:
            _in_workers((function, shared, jobs), rest, receive, most)

    count_all_as_old()
    keep_freed_memory()
    with _ONE_THREAD, further_frames(_FRAMES):
        with_stack_room(run)


def _is_slow(seconds: float, done: int, left: int) -> bool:
    """Whether the jobs that are left will repay the workers, each of which copies the pages that it touches."""
    # The pace says little at first, or once it has gone on for long: the last files may be the largest.
    is_paced = done >= _SAMPLE and seconds < 8 * _PATIENCE
    return seconds * left / done > 4 * _PATIENCE if is_paced else seconds > _PATIENCE


def _in_workers(work: _Work, indexes: range, receive: Callable[[int, Any], None], most: int) -> None:
    # Forking hands over the loaded program for free. Elsewhere it is not safe.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(min(most, len(indexes)), context, _take_on, (work,))
    others = set(multiprocessing.active_children())
    try:
        size = 1 + len(indexes) // (most * _CHUNKS_A_WORKER)
        chunks = [indexes[start : start + size] for start in range(0, len(indexes), size)]
        # Not `pool.map`: on Ctrl-C it cancels its futures, over which a pool that then loses its workers fails.
        futures = deque(pool.submit(_run, chunk) for chunk in chunks)
        for chunk in chunks:
            for index, result in zip(chunk, pickle.loads(futures.popleft().result()), strict=True):
                receive(index, result)
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        if isinstance(error, BrokenProcessPool):
            raise KnockonError("A worker process died, perhaps for lack of memory. Try --workers 1.") from error
        raise
    finally:
        pool.shutdown()


def _take_on(work: _Work) -> None:
    global _work
    # Ctrl-C reaches the whole process group. The parent alone answers it, by ending the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The collector would otherwise write to every inherited page, and so copy it.
    gc.freeze()
    collect_rarely()
    keep_freed_memory()
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    _work = work
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(chunk: range) -> bytes:
    function, shared, jobs = _work
    sent = io.BytesIO()
    _Pickler(sent).dump([function(shared, jobs[index]) for index in chunk])
    return sent.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Sends a dataclass as a call, several times quicker than pickle's way with frozen slots."""
        kind: Any = type(value)
        if "__slots__" in vars(kind) and is_dataclass(kind):
            return builder(kind), tuple(parts_getter(value.__class__)(value))
        return NotImplemented
