"""What knockon.toml can say, with its defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Platform:
    """The switchable defaults, where nobody knows what the platform does."""

    # P20
    set_values_before_script: bool = True
    # P27
    after_rules_on_empty_update: bool = True
    # P41: false refuses a running rule on any record, not only on its own.
    recursion_guard_per_record: bool = True
    # P76
    negation_matches_empty: bool = True
    # P126
    base_behaviour: bool = True


@dataclass(frozen=True, slots=True)
class Suppression:
    reason: str
    code: str = ""
    fingerprint: str = ""
    # A rule's sys_id or name.
    rule: str = ""


@dataclass(frozen=True, slots=True)
class Settings:
    # The file that these came from, if any.
    path: str = ""
    platform: Platform = Platform()
    # Declared calls and what each may write, as `table` or `table.field`. With nothing, it is read-only.
    calls: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Paths, already resolved against the file's folder.
    invariants: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    baseline: str = ""
    # Patterns of files to leave out of a folder.
    exclude: tuple[str, ...] = ()
    # Opt-in checks to add, checks to drop, and severities by code.
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    severity: Mapping[str, str] = field(default_factory=dict)
    suppressions: tuple[Suppression, ...] = ()
    fail_on: str = "error"
    # Whether results may be read from and written to the cache. It never changes a result.
    use_cache: bool = False
    # How many processes to use. None is one a core. It never changes a result.
    workers: int | None = 1
    # The `[tools]` table as written: how an agent's tool calls map to operations.
    tools: Mapping[str, object] = field(default_factory=dict)

    @property
    def for_reading(self) -> tuple[object, ...]:
        """The settings that decide what program an export gives."""
        return self.exclude, self.schemas, self.platform, self.calls
