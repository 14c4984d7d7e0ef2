"""The cache's file: text by key, in SQLite. Whatever goes wrong with it only makes entries go missing."""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

FILE_NAME = "cache-1.sqlite"
MOST_BYTES = 512 * 1024 * 1024
_PACKAGE = Path(__file__).parents[1]
_WAIT_SECONDS = 2
_SECONDS_A_DAY = 86_400
_KEYS_A_QUERY = 500
_SETUP = """
    PRAGMA trusted_schema = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, day INTEGER, checksum INTEGER, content BLOB);
"""


def cache_folder() -> Path:
    """The user's own by default: a folder in the project could come from a pull request, and hide its findings."""
    if chosen := os.environ.get("KNOCKON_CACHE"):
        return Path(chosen)
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "")
    return (usual if usual.is_absolute() else Path.home() / ".cache") / "knockon"


@cache
def code_version() -> bytes:
    """Changes with any file of this package, with Python, and with the version of any installed library.

    It changes with the encoding of file names too, since results hold those as text.
    """
    version = sha256(f"{sys.version} {sys.getfilesystemencoding()}".encode())
    for package in (_PACKAGE, Path(str(files("knockon.grammars")))):
        for folder, inner, names in os.walk(package):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for name in sorted(names):
                version.update(os.fsencode(name) + Path(folder, name).read_bytes())
    libraries = (Path(folder).glob("*.dist-info") for folder in sys.path if folder.endswith("-packages"))
    version.update(repr(sorted(library.name for found in libraries for library in found)).encode())
    return version.digest()


def fetch(keys: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    if not keys:
        return found
    with suppress(Exception), _opened() as database:
        wanted = {_versioned(key): key for key in keys}
        listed, today, last_used_earlier = list(wanted), _today(), []
        for start in range(0, len(listed), _KEYS_A_QUERY):
            some = listed[start : start + _KEYS_A_QUERY]
            query = f"SELECT key, day, checksum, content FROM entries WHERE key IN ({','.join('?' * len(some))})"
            for key, day, checksum, content in database.execute(query, some):
                if key in wanted and isinstance(content, bytes) and checksum == _checksum(key, content):
                    found[wanted[key]] = content.decode()
                    if day != today:
                        last_used_earlier.append((today, key))
        database.executemany("UPDATE entries SET day = ? WHERE key = ?", last_used_earlier)
    return found


def keep(entries: Mapping[str, str]) -> None:
    """Stores all of the entries or none. Past the size limit, those unused for longest make room."""
    with suppress(Exception), _opened() as database:
        encoded, today = ((_versioned(key), text.encode()) for key, text in entries.items()), _today()
        rows = ((key, today, _checksum(key, content), content) for key, content in encoded)
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
        oldest = "SELECT rowid FROM entries ORDER BY day, rowid LIMIT (SELECT (count(*) + 3) / 4 FROM entries)"
        while (
            _size(database) > MOST_BYTES and database.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount
        ):
            pass


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """One transaction. No connection outlives it, since none may cross a fork."""
    path = cache_folder() / FILE_NAME
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # It holds the export's scripts and properties.
    os.close(os.open(path, os.O_CREAT, 0o600))
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database, database:
            database.executescript(_SETUP)
            yield database
    except (sqlite3.Error, ValueError) as error:
        if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            path.unlink()
        raise


def _size(database: sqlite3.Connection) -> int:
    pragmas = ("page_count", "freelist_count", "page_size")
    pages, free, page_size = (int(database.execute(f"PRAGMA {name}").fetchone()[0]) for name in pragmas)
    return (pages - free) * page_size


def _versioned(key: str) -> bytes:
    return sha256(code_version() + key.encode()).digest()


def _checksum(key: bytes, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(key))


def _today() -> int:
    return int(time.time()) // _SECONDS_A_DAY
