"""What ordinary use demands of a save, and of a row that the save meets."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from knockon.ir.forms import Restriction
from knockon.ir.rules import Operation
from knockon.ir.schema import SYSTEM_COLUMNS, Column, FieldType, Origin
from knockon.search.ordinary.buttons import Test
from knockon.search.ordinary.form import Form, is_among, is_same
from knockon.search.ordinary.ways_in import ANY, WayIn
from knockon.servicenow.values import stored
from knockon.solver.database.store import Reader
from knockon.solver.logic import text
from knockon.solver.logic.terms import FALSE, TRUE, Term, all_of, and_, const, implies, not_, or_


class Demand(NamedTuple):
    field: str
    is_met: Term
    # What a witness that fails it takes. It reads on from "it takes".
    otherwise: str
    # With this, failing it makes a witness harder to type, but no less ordinary.
    is_excused: Term = FALSE
    # The field may not be set at all, so no other value would do.
    is_locked: bool = False


class Save(NamedTuple):
    """An insert or update, with the record before it and as it was entered."""

    form: Form
    operation: Operation
    before: Reader
    entered: Reader
    # The fields that it may set. It leaves the rest alone.
    fields: Sequence[str]
    ways_in: Sequence[WayIn]
    # The fields whose values matter to the rules.
    minded: Collection[str]
    # For each rule that the finding is about, the fields of this record that its conditions name.
    awaited: Sequence[frozenset[str]]

    def changes(self, name: str) -> Term:
        return not_(is_same(self.form.column(name), self.before(name), self.entered(name)))

    def is_made_by(self, way: WayIn) -> Term:
        if self.operation not in way.operations:
            return FALSE
        changed = all_of(implies(self.changes(name), self._is_written(way, name)) for name in self.fields)
        return changed if changed is FALSE else and_(changed, self._suits(way))

    def is_set_by(self, way: WayIn, name: str) -> Term:
        return and_(self._is_written(way, name), self._suits(way))

    def _is_written(self, way: WayIn, name: str) -> Term:
        is_key = self.operation is Operation.UPDATE and name in way.keys
        return FALSE if is_key else is_among(self.entered(name), way.written(name))

    def _suits(self, way: WayIn) -> Term:
        """The way in is offered on this record, and the save holds all else that it sets."""
        column, constants = self.form.column, (each for each in way.constants.items() if each[0] in self.minded)
        held = (is_same(column(name), self.entered(name), const(value)) for name, value in constants)
        offered = or_(*(all_of(map(self._passes, tests)) for tests in way.offer))
        return and_(offered if self.operation is Operation.UPDATE else TRUE, *held)

    def _passes(self, test: Test) -> Term:
        column = self.form.schema.find(self.form.table, test.field)
        if not column or column.type not in (FieldType.TEXT, FieldType.INTEGER, FieldType.BOOLEAN):
            return TRUE
        is_equal = is_same(column, self.before(test.field), const(stored(column.type, test.value)))
        return is_equal if test.is_equal else not_(is_equal)

    def demands(self, required: Collection[str]) -> Iterator[Demand]:
        """`required` are those of the fields that may be mandatory which are worth a demand."""
        form = self.form
        scripted = or_(*map(self.is_made_by, self.ways_in))
        dependent = (name for name in form.schema.columns(form.table) if form.declared(name).depends_on in self.fields)
        for name in dict.fromkeys((*self.fields, *dependent, *required)):
            pressed = (self.is_set_by(way, name) for way in self.ways_in if way.is_on_form and way.written(name))
            excused = or_(scripted, *pressed) if form.is_known(name) else TRUE
            locks = list(self._locks(name))
            for is_locked, why in locks if name in self.fields else ():
                takes = f"a save that sets {name}, {why}, and nothing in the export makes such a save"
                yield Demand(name, not_(and_(is_locked, self.changes(name))), takes, excused, is_locked=True)
            if form.choices(name):
                yield Demand(name, self._is_chosen(name), f"a value of {name} that the form does not offer", excused)
            if name in required:
                is_met = or_(not_(self._requires(name)), text.is_filled(self.entered(name)), *(t for t, _ in locks))
                yield Demand(name, is_met, f"a save that leaves the mandatory field {name} empty", excused)
        for name in self.fields if self.operation is Operation.UPDATE else ():
            yield from self._of_step(name, scripted)

    def _of_step(self, name: str, scripted: Term) -> Iterator[Demand]:
        """Where buttons move a field from stage to stage, such a move is a press of one, and an action by itself."""
        buttons = [way for way in self.ways_in if way.steps(name)]
        if len({way.title for way in buttons}) < 2 or not self.form.is_known(name):
            return
        moves = and_(self.changes(name), is_among(self.entered(name), [v for b in buttons for v in b.written(name)]))
        pressed = or_(scripted, *(self.is_set_by(way, name) for way in self.ways_in if way.is_on_form))
        takes = f"a change of {name} that no button makes on such a record, though buttons move {name} on"
        yield Demand(name, implies(moves, pressed), takes)
        # A script that names the stage means both changes. An import only passes on whatever it is given.
        meant = or_(*(self.is_made_by(way) for way in self.ways_in if ANY not in way.written(name)))
        with_it = frozenset[str]().union(*(each for each in self.awaited if name in each))
        for other in sorted(frozenset[str]().union(*self.awaited).intersection(self.fields) - with_it):
            if with_it and not any(way.written(other) for way in buttons):
                takes = f"two actions in one save: an edit of {other}, and the change of {name} that a button makes"
                yield Demand(other, implies(and_(moves, self.changes(other)), meant), takes, is_locked=True)

    def _locks(self, name: str) -> Iterator[tuple[Term, str]]:
        form = self.form
        # The New button of a related list fills a reference, whatever the form shows.
        if self.operation is Operation.INSERT and form.column(name).reference:
            return
        if form.declared(name).is_read_only:
            yield TRUE, "which is read-only"
        if not form.schema.find(form.table, name) and form.column(name).origin is Origin.EXPORT:
            yield TRUE, f"which only {form.column(name).table} has"
        for restriction in (Restriction.READ_ONLY, Restriction.HIDDEN):
            for policy, _ in form.policies(name, restriction)[:1]:
                # A person can fill it in before the edit that locks it, or after the edit that frees it.
                throughout = and_(*(form.restricts(name, restriction, read) for read in (self.before, self.entered)))
                yield throughout, f'which the UI policy "{policy.name}" keeps {restriction}'

    def _is_chosen(self, name: str) -> Term:
        form, value = self.form, self.entered(name)
        other = form.declared(name).depends_on
        is_touched = or_(self.changes(name), self.changes(other) if other in self.fields and other else FALSE)
        is_blank = text.is_empty(value)
        if form.declared(name).offers_none is False and not other:
            is_blank = FALSE
        return implies(is_touched, or_(form.offers(name, self.entered), is_blank))

    def _requires(self, name: str) -> Term:
        form = self.form
        if self.operation is Operation.INSERT and (name == form.number_field or name in form.filled_by_dictionary):
            return FALSE
        return TRUE if form.declared(name).is_mandatory else form.restricts(name, Restriction.MANDATORY, self.entered)


def row_demands(form: Form, read: Reader, fields: Collection[str]) -> Iterator[Demand]:
    """Of these fields of a stored row."""
    for name in (each for each in fields if each not in SYSTEM_COLUMNS and form.schema.find(form.table, each)):
        column, declared, written, value = form.column(name), form.declared(name), form.written(name), read(name)
        row, unknown = f"a record of {form.table} whose {name}", const(not form.is_known(name))
        if column.type is FieldType.JOURNAL:
            continue
        if why := _why_filled(form, column):
            # Booleans are left as the witness has them, since an empty one reads as false.
            is_met = TRUE if column.type is FieldType.BOOLEAN else text.is_filled(value)
            yield Demand(name, is_met, f"{row} is empty, though {why}", or_(unknown, const(_may_lack(form, column))))
        if form.choices(name):
            is_known = is_among(value, ["", column.default, *column.inactive_choices])
            # A script that sets the other field leaves this one as it was.
            is_stranded = const(bool(declared.depends_on and form.written(declared.depends_on)))
            excused = or_(unknown, is_among(value, written), is_stranded)
            yield Demand(name, or_(form.offers(name, read), is_known), f"{row} the form does not offer", excused)
        is_own = column.origin is Origin.EXPORT and not (column.reference or _is_number(form, column))
        if declared.is_read_only and is_own:
            is_met = or_(is_same(column, value, const(column.default)), is_among(value, written))
            takes = f"{row} holds what nothing in the export stores in that read-only field"
            yield Demand(name, is_met, takes, or_(unknown, text.is_empty(value)), is_locked=True)


def _is_number(form: Form, column: Column) -> bool:
    return column.name == form.number_field


def _why_filled(form: Form, column: Column) -> str:
    if _is_number(form, column) and (form.schema.number_prefix(form.table) or form.declared(column.name).is_read_only):
        return "every record is numbered"
    return "it has a default" if column.default else "it is mandatory" * bool(form.declared(column.name).is_mandatory)


def _may_lack(form: Form, column: Column) -> bool:
    """Whether a script empties the field, or makes records without it."""
    is_emptied = not {"", ANY}.isdisjoint(written := form.written(column.name))
    if _is_number(form, column) or column.default:
        return "" in written if column.choices or _is_number(form, column) else is_emptied
    makers = (way for way in form.ways_in if Operation.INSERT in way.operations and not way.is_on_form)
    is_left_out = any(not way.written(column.name) for way in makers)
    return is_emptied or is_left_out or bool(form.declared(column.name).is_read_only)
