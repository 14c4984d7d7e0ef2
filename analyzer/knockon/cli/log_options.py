"""The options by which verify, trace and learn are given audit logs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from knockon.cli import options

if TYPE_CHECKING:
    from knockon.ir.schema import Schema
    from knockon.readers.audit.rows import Log

_LOG = click.option(
    "--log",
    "logs",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A sys_audit export, a trajectory, CascadeBench rows, or a folder of them. May be repeated.",
)
_SNAPSHOTS = click.option(
    "--snapshots",
    nargs=2,
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="BEFORE AFTER",
    help="Two states of the same tables, whose difference is one step. May be repeated.",
)


def logs(function: options.Callback) -> options.Callback:
    """Gives the command `logs` and `snapshots`."""
    return _LOG(_SNAPSHOTS(function))


def read(logs: tuple[Path, ...], snapshots: tuple[tuple[Path, Path], ...], schema: "Schema") -> "list[Log]":
    from knockon.readers.audit.logs import read_logs
    from knockon.readers.audit.snapshots import log_between
    from knockon.readers.state import read_state

    found = [log for path in logs for log in read_logs(path)]
    for before, after in snapshots:
        found.append(log_between(read_state([before], schema), read_state([after], schema), str(after)))
    if not found:
        raise click.UsageError("Give an audit log with --log, or two states with --snapshots.")
    return found
