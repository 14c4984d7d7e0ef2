"""Variables, and the loading of the script includes that global names lead to."""

import math
from abc import abstractmethod

from knockon.frontend.scripts import builtins, foreign
from knockon.frontend.scripts.drafts import Draft, seal
from knockon.frontend.scripts.linking import Linker, Loaded, library_source
from knockon.frontend.scripts.machine import Frame, Machine
from knockon.frontend.scripts.scalars import NAN, Temp
from knockon.frontend.scripts.syntax import Source
from knockon.frontend.scripts.values import ABSENT, Closure, Holder, Named, Scope, Thing, Value, leaves, tick
from knockon.ir.expressions import Apply, Const, Pure
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import Include, Rule
from knockon.ir.source import GapKind
from knockon.ir.statements import Opaque
from knockon.servicenow import api

_CONSTANTS: dict[str, Value] = {"NaN": NAN, "Infinity": Const(math.inf)}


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
        self._used_globals = False
        self.fill(self._run_here, {})

    @abstractmethod
    def run_source(self, source: Source, scope: Scope) -> Value:
        """Runs the top level of a script, and gives the value of its last expression statement."""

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
            return self._variable(scope, name)
        return self.global_named(name, self.frame.source.application)

    def _variable(self, scope: Scope, name: str) -> Value:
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
                if name in self.slots(scope) or (scope is self.globals and self._loading and name.islower()):
                    self._used_globals = True
                if name in self.slots(scope):
                    return self._variable(scope, name)
            if not name[0].isupper() and not api.is_scope_name(name) and name not in self.linker.applications:
                self.remark(RemarkKind.UNDEFINED_NAME, name)
        return Named(name)

    def scoped_name(self, application: str, name: str) -> Value:
        """`application.name`"""
        include = self.linker.definer(name, application)
        if application == "global" or (include and include.scope == application):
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
        computed = isinstance(value, Apply | Pure) and not (self._loading and _is_fixed(value))
        return self.capture(value, hint) if computed and not isinstance(value, Thing) else value

    def _defined_by(self, include: Include, name: str) -> Value:
        source = self.linker.source(include)
        self.reached[include.sys_id] = None
        if source.fault:
            what = "is encrypted" if source.fault.kind is GapKind.UNREADABLE_SCRIPT else "has a syntax error"
            call = foreign.describe_call(self, name)
            gap = self.gap(source.fault.kind, f"uses the script include {include.name}, which {what}", name)
            return foreign.opaque(self, call if call.declared else Opaque(gap), (), name)
        scope = self.load(include)
        return self._variable(scope, name) if name in self.slots(scope) else Named(name)

    def load(self, include: Include) -> Scope:
        if shared := self.linker.loaded.get(include):
            self.reached |= dict.fromkeys(sorted(shared.reached))
            scope = shared.scope
        elif isinstance(known := self._loading.get(include) or self.slots(self._run_here).get(include.sys_id), Scope):
            scope = known
        else:
            scope = self._run_include(include)
        self._seen_scopes[scope] = None
        return scope

    def _run_include(self, include: Include) -> Scope:
        """Tries the include apart from this script's state, and runs it in place if it does more than define."""
        if not self._loading and (shared := self._run_apart(include)):
            return shared
        scope = self._loading[include] = Scope(None)
        try:
            self.run_source(self.linker.source(include), scope)
        finally:
            del self._loading[include]
        self.put(self._run_here, include.sys_id, scope)
        return scope

    def _run_apart(self, include: Include) -> Scope | None:
        saved = self.store, self.facts, self.reached, self._seen_scopes, self.names_made
        take_back, start = self.checkpoint(), tick()
        self.store, self.reached, self._seen_scopes = {}, {include.sys_id: None}, {self.globals: None}
        scope = self._loading[include] = Scope(None)
        self._used_globals = False
        out: Draft = []
        try:
            edge = self.follow(lambda: self.run_source(self.linker.source(include), scope), out)
            made = {holder: slots for holder, slots in self.store.items() if holder is not self._run_here}
            reached = self.reached
        finally:
            del self._loading[include]
            take_back()
            self.store, self.facts, self.reached, self._seen_scopes, self.names_made = saved
        if not edge or seal(out) or self._used_globals or any(holder.born < start for holder in made):
            return None
        for holder, slots in made.items():
            holder.base = slots
        for each in (*made, *(value for slots in made.values() for value in slots.values())):
            if isinstance(each, Holder):
                each.share()
        self.linker.loaded[include] = Loaded(scope, frozenset(reached))
        self.reached |= reached
        return scope


def _is_fixed(value: Apply | Pure, depth: int = 4) -> bool:
    """Whether it is small and names no variable, so that it means the same in every rule."""
    return depth > 0 and all(
        _is_fixed(operand, depth - 1) if isinstance(operand, Apply | Pure) else not isinstance(operand, Temp)
        for operand in value.operands
    )
