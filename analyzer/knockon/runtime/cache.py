"""Jobs whose results are kept from run to run. A result that cannot be stored or loaded is worked out again."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol

from knockon.runtime import store
from knockon.runtime.codec import Codec
from knockon.runtime.collector import collector_paused
from knockon.runtime.pool import Unfinished
from knockon.runtime.stack import unusual_limit
from knockon.runtime.workers import Job, Result, Shared, finished, for_each_result

# Results are written as they come, in pieces of this many characters, so that their texts do not pile up.
_PIECE = 2_000_000


class Resources(Protocol):
    @property
    def use_cache(self) -> bool: ...

    @property
    def workers(self) -> int | None: ...


class _Entry(NamedTuple):
    stamp: str
    result: Any


_in_memory: ContextVar[dict[str, _Entry] | None] = ContextVar("in_memory", default=None)


@contextmanager
def sharing_results() -> Iterator[None]:
    """Within this, what several versions of a program have in common is worked out or decoded once, cache or none."""
    token = _in_memory.set({})
    try:
        yield
    finally:
        _in_memory.reset(token)


@dataclass(frozen=True)
class Stage(Generic[Shared, Job, Result]):
    """One kind of job, with what its results depend on."""

    name: str
    function: Callable[[Shared, Job], Result]
    # A digest of all that the result depends on, as far as that is known beforehand. Empty if it is not to be kept.
    key: Callable[[Shared, Job], str]
    # A digest of the rest, which only the result reveals. None if it is not to be kept.
    stamp: Callable[[Shared, Job, Result], str | None] = lambda *_: ""
    # One job may take seconds.
    has_long_jobs: bool = False
    codec: Codec = Codec()

    def run(
        self,
        shared: Shared,
        jobs: Sequence[Job],
        resources: Resources,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Result]:
        """As `run_jobs`, but only the jobs whose results are not known are run."""
        return [finished(each) for each in self._run(shared, jobs, resources, progress, None, needs_all=True)]

    def run_until(
        self,
        deadline: float | None,
        shared: Shared,
        jobs: Sequence[Job],
        resources: Resources,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Result | Unfinished]:
        """As `run`, but returns at the deadline, by `time.monotonic`, with what is known or finished by then.

        Any other job gives an `Unfinished`, as does one that ran out of memory. Those are not kept.
        Z3 ends its whole process when memory runs out, so give its jobs a deadline, if only `math.inf`.
        """
        return self._run(shared, jobs, resources, progress, deadline, needs_all=False)

    def _run(
        self,
        shared: Shared,
        jobs: Sequence[Job],
        resources: Resources,
        progress: Callable[[int, int], None] | None,
        deadline: float | None,
        *,
        needs_all: bool,
    ) -> list[Result | Unfinished]:
        memory = _in_memory.get()
        is_keyed = resources.use_cache or memory is not None
        memory = {} if memory is None else memory
        prefix = f"{self.name}{unusual_limit() or ''}"
        with collector_paused():
            keys = [prefix + key if is_keyed and (key := self.key(shared, job)) else "" for job in jobs]
            if resources.use_cache:
                memory.update(self._stored([key for key in keys if key and key not in memory]))
            results = {
                index: entry.result
                for index, (job, key) in enumerate(zip(jobs, keys, strict=True))
                if (entry := memory.get(key)) and entry.stamp == self.stamp(shared, job, entry.result)
            }
        missing = [index for index in range(len(jobs)) if index not in results]
        unwritten = _Unwritten()

        def receive(position: int, made: _Made | Unfinished) -> None:
            index = missing[position]
            if isinstance(made, Unfinished):
                results[index] = finished(made) if needs_all else made
            else:
                keep(index, made)
            if progress:
                progress(position + 1, len(missing))

        def keep(index: int, made: _Made) -> None:
            if made.is_text_only:
                made = self._decoded(made.text) or _Made(self.function(shared, jobs[index]))
            result = results[index] = made.result
            if (key := keys[index]) and (stamp := self.stamp(shared, jobs[index], result)) is not None:
                memory[key] = _Entry(stamp, result)
                if made.text:
                    unwritten.add(key, f"{stamp} {made.text}")

        work = _Work(self.function, shared, self.codec, resources.use_cache, os.getpid())
        undone, workers = [jobs[index] for index in missing], resources.workers
        for_each_result(_make, work, undone, receive, workers=workers, are_long=self.has_long_jobs, deadline=deadline)
        unwritten.write()
        return [results[index] for index in range(len(jobs))]

    def _stored(self, keys: Sequence[str]) -> Iterable[tuple[str, _Entry]]:
        for key, text in store.fetch(keys).items():
            stamp, _, encoded = text.partition(" ")
            if made := self._decoded(encoded):
                yield key, _Entry(stamp, made.result)

    def _decoded(self, text: str) -> "_Made | None":
        try:
            return _Made(self.codec.decode(text), text)
        except Exception:
            return None


class _Work(NamedTuple):
    function: Callable[[Any, Any], Any]
    shared: object
    codec: Codec
    is_kept: bool
    asking_process: int


class _Made(NamedTuple):
    result: Any
    text: str = ""
    is_text_only: bool = False


def _make(work: _Work, job: object) -> _Made:
    """A worker that has made the text for the cache sends nothing else."""
    result = work.function(work.shared, job)
    if work.is_kept:
        with suppress(Exception):
            text = work.codec.encode(result)
            return _Made(result, text) if os.getpid() == work.asking_process else _Made(None, text, is_text_only=True)
    return _Made(result)


class _Unwritten:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._size = 0

    def add(self, key: str, text: str) -> None:
        self._texts[key] = text
        self._size += len(text)
        if self._size > _PIECE:
            self.write()

    def write(self) -> None:
        if self._texts:
            store.keep(self._texts)
        self._texts, self._size = {}, 0
