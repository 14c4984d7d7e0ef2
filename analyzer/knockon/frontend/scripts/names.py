"""Variables, and the loading of the script includes that global names lead to."""

import math
from abc import abstractmethod

from knockon.frontend.scripts import builtins, foreign
from knockon.frontend.scripts.drafts import seal
from knockon.frontend.scripts.flow import TooLarge
from knockon.frontend.scripts.linking import Linker, Loaded, library_source
from knockon.frontend.scripts.machine import Frame, Machine
from knockon.frontend.scripts.scalars import NAN, is_large
from knockon.frontend.scripts.syntax import Source
from knockon.frontend.scripts.values import ABSENT, Closure, Holder, Named, Scope, Thing, Value, leaves, tick
from knockon.ir.expressions import Apply, Const, Pure
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import Include, Rule
from knockon.ir.source import GapKind
from knockon.ir.statements import Opaque
from knockon.servicenow import api

_CONSTANTS: dict[str, Value] = {"NaN": NAN, "Infinity": Const(math.inf)}
_WHY_NOT_LOADED = {
    GapKind.UNREADABLE_SCRIPT: "is encrypted",
    GapKind.SYNTAX_ERROR: "has a syntax error",
    GapKind.LIMIT: "is too large to follow",
}


class Names(Machine):
    def __init__(self, linker: Linker, rule: Rule, source: Source) -> None:
        self.globals = Scope(None)
        super().__init__(linker.program, rule, Frame(source, self.globals, source.root))
        self.linker = linker
        self.reached: dict[str, None] = {}
        # By sys_id, the scopes of the includes that had to be run as part of this script.
        self._run_here = Scope(None)
        self._loading: dict[Include, Scope] = {}
        self._seen_scopes: dict[Scope, None] = {self.globals: None}
        # Set when an include's top level uses what only the script that loads it can give.
        self._leans_on_caller = False
        self.fill(self._run_here, {})

    @abstractmethod
    def run_source(self, source: Source, scope: Scope) -> Value:
        """Runs the top level of a script."""

    def library_function(self, name: str) -> Value | None:
        source = library_source()
        node = source.hoisted(source.root).functions.get(name)
        return node and Closure(node, source, self.globals)

    def _declaring(self, name: str) -> Scope | None:
        scope: Scope | None = self.frame.scope
        while scope and name not in self.slots(scope):
            scope = scope.parent
        return scope

    def lookup(self, name: str) -> Value:
        if self.frame.source is library_source():
            scope = self._declaring(name)
            local = scope and scope is not self.globals and self.slots(scope)[name]
            return local or self.library_function(name) or Named(name)
        if scope := self._declaring(name):
            return self.variable(scope, name)
        return self.global_named(name, self.frame.source.application)

    def variable(self, scope: Scope, name: str) -> Value:
        value = self.slots(scope)[name]
        if isinstance(value, Thing) and ABSENT in leaves(value):
            # Assigned on some paths only, without a declaration.
            return self.each(value, lambda leaf: Named(name) if leaf is ABSENT else leaf)
        return value

    def global_named(self, name: str, application: str) -> Value:
        include = self.linker.definer(name, application)
        is_known = name in builtins.CONSTRUCTORS or api.is_global(name)
        if include and not (is_known and include.scope == "global"):
            return self._defined_by(include, name)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if not is_known:
            # All scripts of a transaction share one global scope (P24).
            for scope in self._seen_scopes:
                if name in self.slots(scope):
                    return self.variable(scope, name)
            self._leans_on_caller |= self._is_variable_name(name)
        return Named(name)

    def _is_variable_name(self, name: str) -> bool:
        return not (api.is_global(name) or api.is_class_or_scope_name(name) or name in self.program.include_scopes)

    def note_if_undefined(self, name: str, value: Value) -> None:
        if value == Named(name) and self._is_variable_name(name) and not self._declaring(name):
            self.remark(RemarkKind.UNDEFINED_NAME, name)

    def scoped_name(self, application: str, name: str) -> Value:
        """`application.name`"""
        include = self.linker.definer(name, application)
        if application == "global" or name in builtins.CONSTRUCTORS or (include and include.scope == application):
            return self.global_named(name, application)
        return Named(name if application in api.TRANSPARENT_SCOPES else f"{application}.{name}")

    def assign_variable(self, name: str, value: Value) -> Value:
        scope = self._declaring(name)
        if not scope:
            scope = self.frame.scope.outermost
            if not self._loading and not self.frame.source.script.origins:
                self.remark(RemarkKind.IMPLICIT_GLOBAL, name)
        value = self.settle(value, name)
        self.put(scope, name, value)
        return value

    def settle(self, value: Value, hint: str) -> Value:
        """Names a computed value, so that using it many times does not copy the computation."""
        if not isinstance(value, (Apply, Pure)) or (self._loading and not is_large(value)):
            return value
        return self.capture(value, hint)

    def _defined_by(self, include: Include, name: str) -> Value:
        self.reached[include.sys_id] = None
        if include in self._loading:
            self._leans_on_caller |= include is not next(reversed(self._loading))
            loaded: Scope | GapKind = self._loading[include]
        else:
            loaded = self._load(include)
        if isinstance(loaded, Scope):
            self._seen_scopes[loaded] = None
            return self.variable(loaded, name) if name in self.slots(loaded) else Named(name)
        call = foreign.describe_call(self, name)
        gap = self.gap(loaded, f"uses the script include {include.name}, which {_WHY_NOT_LOADED[loaded]}", name)
        return foreign.opaque(self, call if call.declared else Opaque(gap), (), name)

    def _load(self, include: Include) -> Scope | GapKind:
        if fault := self.linker.source(include).fault:
            return fault.kind
        shared = self.linker.loaded[include] if include in self.linker.loaded else self._run_apart(include)
        if isinstance(shared, Loaded):
            self.reached |= dict.fromkeys(shared.reached)
            return shared.scope
        if shared:
            return shared
        if not isinstance(scope := self.slots(self._run_here).get(include.sys_id), Scope):
            self.put(self._run_here, include.sys_id, scope := self._run_include(include))
        return scope

    def _run_include(self, include: Include) -> Scope:
        scope = self._loading[include] = Scope(None)
        try:
            self.run_source(self.linker.source(include), scope)
        finally:
            del self._loading[include]
        return scope

    def _run_apart(self, include: Include) -> Loaded | GapKind | None:
        """Runs the include's top level in a machine of its own, to see whether it only defines things."""
        apart = type(self)(self.linker, self.rule, self.frame.source)
        apart._loading = dict(self._loading)
        try:
            result: Loaded | GapKind | None = apart._share(include)
        except TooLarge:
            result = GapKind.LIMIT
        # What is kept must not depend on which rule or include came to it first.
        if not (self._loading and apart._leans_on_caller):
            self.linker.loaded[include] = result
        return result

    def _share(self, include: Include) -> Loaded | None:
        start = tick()
        edge = self.follow(lambda: self._run_include(include), self.out)
        made = {holder: slots for holder, slots in self.store.items() if holder is not self._run_here}
        if not edge or not isinstance(edge.value, Scope) or seal(self.out) or self._leans_on_caller:
            return None
        if self.slots(self._run_here) or any(holder.born < start for holder in made):
            return None
        for holder, slots in made.items():
            holder.base = slots
            for each in (holder, *slots.values()):
                if isinstance(each, Holder):
                    each.share()
        return Loaded(edge.value, tuple(self.reached))
