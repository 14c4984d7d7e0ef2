"""Jobs whose results are kept from run to run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Protocol

from knockon.runtime import store
from knockon.runtime.codec import Codec
from knockon.runtime.workers import Job, Result, Shared, run_jobs


class Resources(Protocol):
    @property
    def use_cache(self) -> bool: ...

    @property
    def workers(self) -> int | None: ...


@dataclass(frozen=True)
class Stage(Generic[Shared, Job, Result]):
    """One kind of job, with what its results depend on."""

    name: str
    function: Callable[[Shared, Job], Result]
    codec: Codec
    # A digest of all that the result depends on, as far as that is known beforehand. Empty if it is not to be kept.
    key: Callable[[Shared, Job], str]
    # A digest of the rest, which only the result reveals. None if it is not to be kept.
    stamp: Callable[[Shared, Job, Result], str | None] = lambda *_: ""

    def run(
        self,
        shared: Shared,
        jobs: Sequence[Job],
        resources: Resources,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Result]:
        """As `run_jobs`, but only the jobs whose results are not known are run."""
        if not resources.use_cache or not jobs:
            return run_jobs(self.function, shared, jobs, workers=resources.workers, progress=progress)
        keys = [self.key(shared, job) for job in jobs]
        entries = self._recall([key for key in keys if key])
        results = {
            index: entry[1]
            for index, (job, key) in enumerate(zip(jobs, keys, strict=True))
            if (entry := entries.get(key)) and entry[0] == self.stamp(shared, job, entry[1])
        }
        missing = [index for index in range(len(jobs)) if index not in results]
        pending = [jobs[index] for index in missing]
        made = run_jobs(self.function, shared, pending, workers=resources.workers, progress=progress)
        results.update(zip(missing, made, strict=True))
        # A file may have been edited while it was being read.
        fresh = {
            key: (stamp, results[index])
            for index in missing
            if (key := keys[index]) and key == self.key(shared, jobs[index])
            if (stamp := self.stamp(shared, jobs[index], results[index])) is not None
        }
        self._keep(fresh)
        _latest[self.name] = entries | fresh
        return [results[index] for index in range(len(jobs))]

    def _recall(self, keys: Sequence[str]) -> dict[str, tuple[str, Result]]:
        latest = _latest.get(self.name, {})
        entries = {key: latest[key] for key in keys if key in latest}
        if unknown := [self.name + key for key in keys if key not in entries]:
            for key, text in store.fetch(unknown).items():
                stamp, _, encoded = text.partition(" ")
                with suppress(ValueError, TypeError, LookupError, RecursionError):
                    entries[key.removeprefix(self.name)] = stamp, self.codec.decode(encoded)
        return entries

    def _keep(self, entries: dict[str, tuple[str, Result]]) -> None:
        texts = {}
        for key, (stamp, result) in entries.items():
            with suppress(RecursionError):
                texts[self.name + key] = f"{stamp} {self.codec.encode(result)}"
        if texts:
            store.keep(texts)


# Each stage's last results, which spare `gate` from decoding twice what its two versions share.
_latest: dict[str, dict[str, tuple[str, Any]]] = {}
