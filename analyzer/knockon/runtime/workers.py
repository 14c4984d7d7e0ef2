"""Independent jobs over every core, with results that do not depend on how many there are."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from knockon.errors import KnockonError
from knockon.runtime.stack import further_frames, with_stack_room

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")

# Work that is over within this many seconds is not worth starting processes for.
_PATIENCE = 0.15
_CHUNKS_A_WORKER = 64
# Enough to send back the deepest code that lowering makes.
_FRAMES = 4000

_work: tuple[Callable[[Any, Any], Any], Any, Sequence[Any]]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Result]:
    """`function(shared, job)` for each job, in order."""
    with further_frames(_FRAMES):
        return with_stack_room(lambda: _run_jobs(function, shared, jobs, workers, progress))


def _run_jobs(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    workers: int | None,
    progress: Callable[[int, int], None] | None,
) -> list[Result]:
    # A worker starts no workers of its own.
    workers = 1 if multiprocessing.parent_process() else workers or available_cores()
    results: list[Result] = []

    def collect(result: Result) -> None:
        results.append(result)
        if progress:
            progress(len(results), len(jobs))

    deadline = time.monotonic() + _PATIENCE
    for job in jobs:
        if workers > 1 and len(jobs) - len(results) > 1 and time.monotonic() > deadline:
            break
        collect(_tidily(function, shared, job))
    if rest := range(len(results), len(jobs)):
        # Forking hands over the loaded program for free. Elsewhere it is not safe.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(min(workers, len(rest)), context, _receive, (function, shared, jobs))
        others = set(multiprocessing.active_children())
        try:
            for result in pool.map(_run, rest, chunksize=1 + len(rest) // (workers * _CHUNKS_A_WORKER)):
                collect(result)
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            if isinstance(error, BrokenProcessPool):
                raise KnockonError("A worker process died, perhaps for lack of memory. Try --workers 1.") from error
            raise
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def _receive(function: Callable[[Any, Any], Any], shared: object, jobs: Sequence[object]) -> None:
    global _work
    # Ctrl-C reaches the whole process group. The parent alone answers it, by ending the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The collector would otherwise write to every inherited page, and so copy it.
    gc.freeze()
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    _work = function, shared, jobs
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    function, shared, jobs = _work
    return _tidily(function, shared, jobs[index])


def _tidily(function: Callable[[Shared, Job], Result], shared: Shared, job: Job) -> Result:
    """A job's garbage can hold a Z3 context, whose megabytes do not count toward the next collection."""
    result = function(shared, job)
    gc.collect(1)
    return result
