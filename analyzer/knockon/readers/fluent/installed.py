"""Scripts that the SDK has installed as two lines, which call a function of a sys_module record."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from knockon.errors import InputError
from knockon.readers.fluent.bundling import bundle
from knockon.readers.fluent.evaluation import Closure, Scope
from knockon.readers.fluent.modules import DEFAULT_EXPORT, WHOLE_MODULE, Binding, Module, Sources
from knockon.readers.fluent.values import Text
from knockon.readers.record import Record

_STUB = re.compile(
    r"""(?:\s*//[^\n]*\n)*+\s*(?:const|let|var)\b\s*(?P<brace>\{)?\s*(?P<name>[\w$]+)\s*(?(brace)\})
    \s*=\s*require\(['"](?P<path>[^'"]+)['"]\)(?(brace)|\.default)
    \s*;?\s*(?:(?P<result>answer)\s*=\s*)?(?P=name)\((?P<arguments>[\w\s,]*)\)\s*;?\s*""",
    re.VERBOSE,
)


class StoredSources(Sources):
    """The modules that an export holds as records, by their `path`."""

    def __init__(self, records: Iterable[Record]) -> None:
        super().__init__(Path())
        self._scripts = {
            Path(posixpath.normpath(record.get("path"))): script
            for record in records
            if (script := record.script("content"))
        }

    def module(self, path: Path) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(path, self._scripts[path])
        return self._modules[path]

    def contains(self, path: Path) -> bool:
        return path in self._scripts


def with_modules(record: Record, sources: StoredSources) -> Record:
    """The record with each function in place of its call. Where that cannot be done, `require` stays, as a gap."""
    stubs = {name: _STUB.fullmatch(text) for name, text in record.fields.items() if "require(" in text}
    scripts = {name: script for name, stub in stubs.items() if stub and (script := _called(stub, sources))}
    return replace(
        record,
        fields={**record.fields, **{name: script.text for name, script in scripts.items()}},
        origins={**record.origins, **{name: script.origins for name, script in scripts.items()}},
    )


def _called(stub: re.Match[str], sources: StoredSources) -> Text | None:
    if not sources.contains(path := Path(posixpath.normpath(stub["path"]))):
        return None
    try:
        found = sources.export(sources.module(path), stub["name"] if stub["brace"] else DEFAULT_EXPORT)
        if not isinstance(found, Binding) or found.name == WHOLE_MODULE:
            return None
        function = Closure(found.module.declarations[found.name], Scope(found.module), found.name)
        return bundle(function, " ".join(stub["arguments"].split()), sources, stub["result"] or "")
    except (InputError, RecursionError):
        return None
