"""What the work on one rule depends on, as keys for the cache. Editing a rule leaves the other rules' keys alone."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from knockon.ir.actions import run_of
from knockon.ir.program import Program
from knockon.ir.rules import Code, Include, Rule
from knockon.ir.schema import USUAL_DISPLAY_FIELDS, Column, Origin, Table
from knockon.ir.source import GapKind, Script
from knockon.runtime.codec import digest, parts_but, text_digest
from knockon.servicenow.base_tables import base_tables

# The modules whose classes make up lowered code.


_declaration = parts_but(Rule, "code")
_heading = parts_but(Include, "script", "is_stock")
_place = parts_but(Script, "text")
_shape = parts_but(Table, "columns")
_guess = parts_but(Column, "span")
_NO_TABLE = Table("")
_UNKNOWN_SHAPE = _shape(_NO_TABLE)[1:]
# Lowering makes the rules anew from the same parts, and the two versions of `gate` have most parts in common.
_of_declaration = lru_cache(maxsize=8192)(digest)
_include_digests: WeakKeyDictionary[Include, str] = WeakKeyDictionary()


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
        return self.surroundings + _of_declaration(_declaration(rule))

    def includes(self, code: Code) -> str:
        """The includes that lowering has read."""
        return self.all_includes if _was_given_up(code) else self.named_includes(code.includes)

    def named_includes(self, sys_ids: Iterable[str]) -> str:
        return _of_includes(map(self._includes.get, sorted(sys_ids)))

    def rule(self, rule: Rule) -> str:
        """The lowered rule, with the types that were inferred for fields of the names that it uses."""
        if rule not in self._of_rules:
            code = rule.code
            inferred = (self._inferred.get(name, "") for name in (*USUAL_DISPLAY_FIELDS, *sorted(code.fields)))
            self._of_rules[rule] = text_digest(
                self.declared(rule), self.includes(code), repr(code.tables), code.other_writes, *inferred
            )
        return self._of_rules[rule]

    def table(self, name: str) -> str:
        """Every column that was inferred for the table's family, or to point at it."""
        schema = self._program.schema
        if (root := schema.root(name)) not in self._of_families:
            members = schema.family(root)
            own = [column for member in members for column in schema.table(member).columns.values()]
            pointing = {column.key: column for member in members for column in schema.referrers(member)}
            self._of_families[root] = _of_inferred(filter(_is_inferred, [*own, *pointing.values()]))
        return self._of_families[root]

    @cached_property
    def surroundings(self) -> str:
        """The declared schema, the names of the includes, and the settings that bear on what a rule does."""
        program = self._program
        # Which include a name means depends on the names of all, and on what the global rules define.
        names = list(map(_heading, program.includes))
        defined = _of_includes(each for each in program.includes if each.is_global_rule)
        settings = program.settings
        return digest(
            self._declared_schema,
            names,
            defined,
            program.es5_scripts,
            program.variables,
            settings.platform,
            settings.calls,
        )

    @cached_property
    def whole_schema(self) -> str:
        """Even before types are inferred, a choice list makes a column of a field that nothing declares."""
        return digest(self._declared_schema, self._inferred)

    @cached_property
    def all_includes(self) -> str:
        return _of_includes(self._program.includes)

    @cached_property
    def _declared_schema(self) -> str:
        declared = (
            (_shape(table), _exported_columns(table))
            for table in self._program.schema.tables.values()
            if not run_of(table.name)
        )
        return digest([(shape, columns) for shape, columns in declared if columns or shape[1:] != _UNKNOWN_SHAPE])

    @cached_property
    def _inferred(self) -> dict[str, str]:
        """By the name of a field."""
        named: defaultdict[str, list[Column]] = defaultdict(list)
        for _, table in sorted(self._program.schema.tables.items()):
            for column in filter(_is_inferred, table.columns.values()):
                named[column.name].append(column)
        return {name: _of_inferred(columns) for name, columns in named.items()}


def includes_read(code: Code, program: Program) -> Iterable[str]:
    """Their sys_ids."""
    return (each.sys_id for each in program.includes) if _was_given_up(code) else code.includes


def _was_given_up(code: Code) -> bool:
    """Where lowering gave up, it may have read any include on the way."""
    return any(gap.kind in (GapKind.LIMIT, GapKind.INTERNAL) for gap in code.gaps)


def _of_includes(includes: Iterable[Include | None]) -> str:
    return text_digest(*(_of_include(each) if each else "missing" for each in includes))


def _of_include(include: Include) -> str:
    if (known := _include_digests.get(include)) is None:
        script = include.script
        known = _include_digests[include] = text_digest(repr((_heading(include), _place(script))), script.text)
    return known


def _exported_columns(table: Table) -> list[Column]:
    """The shipped ones are many, and change only with the package, which is part of every key."""
    shipped = base_tables().get(table.name, _NO_TABLE).columns
    columns = (column for name, column in table.columns.items() if column is not shipped.get(name))
    return [column for column in columns if not _is_inferred(column) and column != shipped.get(column.name)]


def _is_inferred(column: Column) -> bool:
    return column.origin is Origin.INFERRED


def _of_inferred(columns: Iterable[Column]) -> str:
    return digest(*map(_guess, columns))
