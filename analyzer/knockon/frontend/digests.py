"""What the work on one rule depends on, as keys for the cache. Editing a rule leaves the other rules' keys alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from weakref import WeakKeyDictionary

from knockon.ir import expressions, queries, remarks, rules, source, statements
from knockon.ir.program import Program
from knockon.ir.rules import Code, Include, Rule
from knockon.ir.schema import USUAL_DISPLAY_FIELDS, Column, Origin, Table
from knockon.ir.source import GapKind
from knockon.runtime.codec import digest

# The modules whose classes make up lowered code.
CODE_MODULES = (expressions, queries, remarks, rules, source, statements)

_declaration = attrgetter(*(each.name for each in fields(Rule) if each.name != "code"))
# Each step of the analysis makes the rules anew, from the same parts.
_of_declaration = lru_cache(maxsize=8192)(digest)
_of_includes: WeakKeyDictionary[Include, str] = WeakKeyDictionary()


@lru_cache(maxsize=2)
def digests_of(program: Program) -> "Digests":
    return Digests(program)


class Digests:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._includes = {include.sys_id: include for include in program.includes}
        self._of_rules: dict[Rule, str] = {}
        self._of_families: dict[str, str] = {}

    def declared(self, rule: Rule) -> str:
        """The rule as it is written, and all that any rule may depend on."""
        return digest(self.surroundings + _of_declaration(_declaration(rule)))

    def includes(self, code: Code) -> str:
        """The includes that lowering reached. Where it gave up, it may have read others on the way."""
        if any(gap.kind in (GapKind.LIMIT, GapKind.INTERNAL) for gap in code.gaps):
            return self.all_includes
        return digest([_of_include(self._includes.get(sys_id)) for sys_id in sorted(code.includes)])

    def rule(self, rule: Rule) -> str:
        """The lowered rule, with the types that were inferred for fields of the names that it uses."""
        if rule not in self._of_rules:
            inferred = [self._inferred.get(name) for name in (*USUAL_DISPLAY_FIELDS, *sorted(rule.code.fields))]
            self._of_rules[rule] = digest(self.declared(rule), self.includes(rule.code), rule.code.tables, inferred)
        return self._of_rules[rule]

    def table(self, name: str) -> str:
        """Every column that was inferred for the table's family, or to point at it."""
        schema = self._program.schema
        if (root := schema.root(name)) not in self._of_families:
            members = schema.family(root)
            own = [column for member in members for column in schema.table(member).columns.values()]
            pointing = {column.key: column for member in members for column in schema.referrers(member)}
            self._of_families[root] = digest(_only_inferred([*own, *pointing.values()]))
        return self._of_families[root]

    @cached_property
    def everything(self) -> str:
        return digest(self.all_includes, self._inferred, [self.rule(rule) for rule in self._program.rules])

    @cached_property
    def surroundings(self) -> str:
        """The declared schema, the names of the includes, and the settings that bear on what a rule does."""
        program = self._program
        declared = (
            replace(table, columns={name: each for name, each in table.columns.items() if not _is_inferred(each)})
            for table in program.schema.tables.values()
        )
        # Which include a name means depends on the names of all, and on what the global rules define.
        names = [
            (each.sys_id, each.name, each.scope, each.is_global_rule and _of_include(each)) for each in program.includes
        ]
        tables = [table for table in declared if table != Table(table.name)]
        return digest(tables, names, program.es5_scripts, program.settings.platform, program.settings.calls)

    @cached_property
    def all_includes(self) -> str:
        return digest(list(map(_of_include, self._program.includes)))

    @cached_property
    def _inferred(self) -> dict[str, str]:
        """By the name of a field."""
        named: defaultdict[str, list[Column]] = defaultdict(list)
        for _, table in sorted(self._program.schema.tables.items()):
            for column in _only_inferred(table.columns.values()):
                named[column.name].append(column)
        return {name: digest(columns) for name, columns in named.items()}


def _of_include(include: Include | None) -> str:
    if include is None:
        return ""
    if include not in _of_includes:
        _of_includes[include] = digest(include)
    return _of_includes[include]


def _is_inferred(column: Column) -> bool:
    return column.origin is Origin.INFERRED


def _only_inferred(columns: Iterable[Column]) -> list[Column]:
    return list(filter(_is_inferred, columns))
