"""Groups sys_audit rows into transactions. The table records none, so they are told apart by user and time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from knockon.readers.audit.rows import AuditRow, LoggedStep

# The longest pause within one user's transaction, and the longest wait for the jobs that it queued.
PAUSE_SECONDS = 2
JOB_SECONDS = 30
BACKGROUND_USERS = ("system", "guest")


@dataclass
class _Transaction:
    user: str
    end: int
    rows: list[AuditRow] = field(default_factory=list)


def in_time_order(rows: Iterable[AuditRow]) -> tuple[AuditRow, ...]:
    return tuple(sorted(rows, key=lambda row: (row.time or 0, row.checkpoint)))


def transactions(rows: Iterable[AuditRow]) -> tuple[LoggedStep, ...]:
    found: list[_Transaction] = []
    latest_by_user: dict[str, _Transaction] = {}
    latest_by_record: dict[str, _Transaction] = {}
    for time, same_second in groupby(in_time_order(rows), lambda row: row.time or 0):
        for save in _saves(same_second):
            user = save[0].user
            named = (name for row in save for name in (row.key, row.new))
            causes = (latest_by_record[name] for name in named if name in latest_by_record)
            cause = next((each for each in causes if time - each.end <= JOB_SECONDS), None)
            current = cause if user in BACKGROUND_USERS and cause else None
            if current is None:
                current = latest_by_user.get(user)
                if current is None or time - current.end > PAUSE_SECONDS:
                    current = latest_by_user[user] = _Transaction(user, time)
                    found.append(current)
                current.end = time
            current.rows.extend(save)
            if save[0].key:
                latest_by_record[save[0].key] = current
    return tuple(LoggedStep(tuple(each.rows)) for each in found)


def _saves(rows: Iterable[AuditRow]) -> Sequence[list[AuditRow]]:
    """The rows by record and user, people first, so that a job finds the transaction that queued it."""
    saves: dict[tuple[str, str, str], list[AuditRow]] = {}
    for row in rows:
        saves.setdefault((row.table, row.key, row.user), []).append(row)
    return sorted(saves.values(), key=lambda save: save[0].user in BACKGROUND_USERS)
