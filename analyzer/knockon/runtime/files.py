"""Reads and writes the files that a user names, with errors that say what to do."""

import os
import time
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG

from knockon.errors import InputError
from knockon.runtime.limits import FILE_SIZE

# A file's times move in steps, so only one that has rested this long is sure to show its next change.
_RESTING_NANOSECONDS = 3 * 10**9

# For this process alone: by name, the status that a file had and its digest then.
_digests: dict[str, tuple[tuple[int, ...], str]] = {}


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def file_digest(path: Path) -> str:
    """Of a file's name and content. Empty for what cannot be read, or cannot be read twice, as a pipe cannot."""
    name, now = os.fspath(path), time.time_ns()
    try:
        found = os.stat(name)
        status = found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        if (known := _digests.get(name)) and known[0] == status:
            return known[1]
        if not S_ISREG(found.st_mode) or found.st_size > FILE_SIZE.most:
            return ""
        with open(name, "rb", buffering=0) as file:
            digest = sha256(sha256(file.readall()).digest() + os.fsencode(name)).hexdigest()
    except OSError:
        return ""
    if now - max(found.st_mtime_ns, found.st_ctime_ns) > _RESTING_NANOSECONDS:
        _digests[name] = status, digest
    return digest


def write_whole(path: Path, text: str) -> None:
    """Replaces the file with this text, or leaves it as it was."""
    content = text.encode("utf-8", "backslashreplace")
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device must be written to, not replaced.
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Name a file in a writable folder.") from error


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
