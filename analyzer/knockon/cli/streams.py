"""Standard output and error: UTF-8 wherever they lead, and never the reason that other output is lost."""

import io
import os
import sys
from contextlib import suppress
from typing import TextIO

import click

from knockon.errors import InputError
from knockon.report.terminal import printable
from knockon.runtime.masking import current_mask


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def write_out(content: str) -> None:
    """A reader that has closed its pipe has all that it wanted."""
    try:
        click.echo(content, nl=False)
    except OSError as error:
        _give_up(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Standard output cannot be written: {error.strerror}.") from error


def tell(message: str) -> None:
    """On standard error."""
    try:
        click.echo(printable(current_mask().text(message)), err=True)
    except OSError:
        _give_up(sys.stderr)


def _give_up(stream: TextIO) -> None:
    """Python would try again at exit to write what is left, and change the exit status."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
