"""Rules that the SDK has installed: a script of two lines, which calls a function of a sys_module record."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from knockon.errors import InputError
from knockon.readers.fluent.bundling import bundle
from knockon.readers.fluent.evaluation import Closure, Scope
from knockon.readers.fluent.modules import WHOLE_MODULE, Binding, Module, Sources
from knockon.readers.record import Record

_STUB = re.compile(
    r"""(?:\s*//[^\n]*\n)*+\s*(?:const|let|var)\s*\{\s*(?P<name>[\w$]+)\s*\}\s*=\s*require\(['"](?P<path>[^'"]+)['"]\)
    \s*;?\s*(?P=name)\((?P<arguments>[\w\s,]*)\)\s*;?\s*""",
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


def with_module(rule: Record, sources: StoredSources) -> Record:
    """The rule with the function in place of its call. Where that cannot be done, `require` stays, as a gap."""
    stub = _STUB.fullmatch(rule.get("script"))
    if not stub or not sources.contains(path := Path(posixpath.normpath(stub["path"]))):
        return rule
    try:
        found = sources.export(sources.module(path), stub["name"])
        if not isinstance(found, Binding) or found.name == WHOLE_MODULE:
            return rule
        function = Closure(found.module.declarations[found.name], Scope(found.module), found.name)
        script = bundle(function, " ".join(stub["arguments"].split()), sources)
    except (InputError, RecursionError):
        return rule
    return replace(
        rule, fields={**rule.fields, "script": script.text}, origins={**rule.origins, "script": script.origins}
    )
