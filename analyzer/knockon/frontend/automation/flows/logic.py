"""Flow logic: branches, loops, Try, parallel paths and variables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, permutations, product

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.conditions import holds
from knockon.frontend.automation.flows.nodes import Node, Place, Unmodelled
from knockon.frontend.automation.flows.pills import Nothing, Row, Rows, Scalar, Value, offering
from knockon.frontend.automation.flows.records import FlowStep
from knockon.frontend.automation.flows.variables import Slots
from knockon.frontend.automation.javascript import at
from knockon.frontend.automation.runs import Wait, set_state
from knockon.frontend.encoded_query import parse_query, parse_template

TESTS = ("if", "elseif")
_MULTIPLE = ("updatemultiplerecords", "deletemultiplerecords")
_SEARCHES = ("lookuprecord", "lookuprecords", *_MULTIPLE)
_CHANGES = ("createrecord", "createtask", "updaterecord", "deleterecord", *_MULTIPLE)


def branch(node: Node, opening: str) -> None:
    """Outside a branch, the pills of its steps are empty."""
    node.emit(opening)
    node.enclose(node.place)
    node.rescope(lambda value: Nothing())


def _condition(node: Node) -> str:
    if node.step.script("condition"):
        return js.gap(f"has a step {node.step.label!r} that takes its condition from a script")
    return holds(node.pills, node.step.get("condition"))


def _if(node: Node) -> None:
    branch(node, f"if ({_condition(node)}) {{")


def _else(node: Node) -> None:
    if not node.previous or node.previous.step.kind not in TESTS:
        raise Unmodelled("follows no If")
    node.is_else = True
    branch(node, "else {" if node.step.kind == "else" else f"else if ({_condition(node)}) {{")


def _loop(node: Node) -> None:
    # The steps of one round come before those of the next.
    node.place.call.build.changes += 1
    node.enclose(replace(node.place, in_loop=True, can_leave=True))
    # Once round, so that Exit Loop and Skip Iteration work on resuming too. Only the first passes the test by.
    goes_on = f"{node.variable}_goes_on"
    node.reopening, node.reclosing = f"var {goes_on} = false; do {{", f"}} while (({goes_on} = true) && false);"
    node.repeats = goes_on


def _do_until(node: Node) -> None:
    node.emit("do {")
    node.restarting = list(node.lines)
    _loop(node)
    again = f"!{_condition(node)}"
    node.repeats += f" && {again}"
    node.closing = at(node.step.span, f"}} while ({again});")
    node.rescope(lambda value: Nothing())


def _for_each(node: Node) -> None:
    item, span = node.variable, node.step.span
    items = Scalar(node.input("items")) if node.step.script("items") else node.pills.value(node.step.get("items"))
    table = items.table if isinstance(items, Rows) else ""
    if table:
        node.tables[item] = table
    referred = node.pills.column(items).reference if isinstance(items, Row) and items.path else ""
    node.publish(offering(item=Row(item) if table else Scalar(f"{item}_item", table=referred)))
    listed, finding = items.code, items.find(item) if isinstance(items, Rows) else []
    _loop(node)
    node.rescope(lambda value: Nothing())
    if node.waits:
        node.restarting = at(span, *_taking_next(item, table))
        # A loop that waits keeps the items that are still to come, each followed by a comma.
        node.emit(f"var $items = {listed};", f'{item}_rest = gs.nil($items) ? "" : $items + ",";')
        node.lines += node.restarting
    elif isinstance(items, Rows):
        node.emit(*finding, f"while ({item}.next()) {{")
    else:
        node.emit(
            f'var {item}_list = gs.nil({items.code}) ? [] : String({items.code}).split(",");',
            f"for (var {item}_at = 0; {item}_at < {item}_list.length; {item}_at++) {{",
            f"{item}_item = {item}_list[{item}_at];",
        )


def _taking_next(item: str, table: str) -> list[str]:
    rest, comma = f"{item}_rest", f'{item}_rest.indexOf(",")'
    taken = [
        f'while ({rest} != "") {{',
        f"{item}_item = {rest}.substring(0, {comma});",
        f"{rest} = {rest}.substring({comma} + 1);",
    ]
    return taken + (
        [js.open_record(item, table), f'if (!{item}.get("sys_id", {item}_item)) continue;'] if table else []
    )


def _leave_loop(node: Node) -> None:
    if not node.place.can_leave:
        raise Unmodelled("is not modelled")
    node.emit("break;" if node.step.kind == "exitloop" else "continue;")


def catching(node: Node) -> Place:
    """Opens a block that a failure leaves, and gives the place inside it."""
    label, failed = f"{node.variable}_try", f"{node.variable}_failed"
    node.reopening = f"var {failed} = false; {label}: {{"
    node.emit(node.reopening)
    return replace(node.place, fail=f"{{ {failed} = true; break {label}; }}")


def _try(node: Node) -> None:
    node.enclose(catching(node))
    node.rescope(perhaps_missing)


def perhaps_missing(value: Value) -> Value:
    return replace(value, may_be_missing=True) if isinstance(value, Row) else value


def _catch(node: Node) -> None:
    if not node.previous or node.previous.step.kind != "try":
        raise Unmodelled("follows no Try")
    node.emit(f"if ({node.previous.variable}_failed) {{")
    node.enclose(node.place)
    node.rescope(perhaps_missing)


def _parallel(node: Node) -> None:
    """The paths run one after another, each until it waits. The run goes on once none of them is waiting."""
    place, span = node.place, node.step.span
    label, left = f"{node.variable}_paths", f"{node.variable}_left"
    failing, ending = (f'{{ {left} = "{how}"; break {label}; }}' for how in ("failed", "ended"))
    node.forks, node.reopening = True, f'var {left} = ""; {label}: {{'
    node.enclose(replace(place, fail=failing, end=ending))
    if clash := _clash(node):
        node.admit(f"sets {clash} on two paths, whose order is not defined")
    if table := _dependency(node):
        node.admit(f"looks up {table} on one path and changes it on another, whose order is not defined")
    if _shares_approval(node):
        node.admit("keeps the approvals of two paths in one field of one record, which the platform does not support")
    closing = ["}", f'if ({left} == "failed") {place.fail}', f'if ({left} == "ended") {place.end}']
    if waits := node.waits:
        others = waiting_rows(node, "$other", waits)
        cancelling = [f'if ({left} != "") while ($other.next()) {{', *set_state("$other", "cancelled"), "}"]
        closing = ["}", *others, *cancelling, *closing[1:], f"if ($other.hasNext()) {place.pause}"]
        if place.call.build.overlaps:
            node.emit(
                *others, f"if ($other.hasNext()) {js.gap('has two runs on one record in the same parallel block')};"
            )
    node.emit(node.reopening)
    node.closing, node.reclosing = at(span, *closing), " ".join(closing)


def waiting_rows(node: Node, variable: str, waits: list[Wait]) -> list[str]:
    build = node.place.call.build
    return build.runs.find(variable, build.record_id, f"state=waiting^stepIN{','.join(wait.key for wait in waits)}")


def _before_waiting(path: Node) -> Iterator[FlowStep]:
    """Only actions decide the order of what comes after a wait."""
    for node in path.walk():
        yield node.step
        if node.wait and node.passes == "false" and any(node is each for each in path.children):
            return


def _clash(node: Node) -> str:
    """A field of one record that two paths give different values."""
    seen: dict[tuple[str, tuple[str, ...]], tuple[int, str]] = {}
    for path in node.children:
        for step in (each for each in _before_waiting(path) if each.kind == "updaterecord"):
            for term in parse_template(step.get("values")):
                owner, value = seen.setdefault((step.get("record"), term.path), (path.number, term.value))
                if owner != path.number and value != term.value:
                    return ".".join(term.path)
    return ""


def _dependency(node: Node) -> str:
    """A table that one path searches, while another changes what the search finds."""
    for searching, changing in permutations(node.children, 2):
        for search, change in product(_before_waiting(searching), _before_waiting(changing)):
            table = search.get("table")
            if (
                search.kind in _SEARCHES
                and change.kind in _CHANGES
                and table in node.pills.index.schema.chain(change.get("table"))
            ):
                tested = {term.path[:1] for term in parse_query(search.get("condition")).terms()}
                fields = {term.path[:1] for term in parse_template(change.get("values"))}
                if not change.kind.startswith("update") or tested & fields:
                    return table
    return ""


def _shares_approval(node: Node) -> bool:
    def fields(path: Node) -> set[tuple[str, str]]:
        asking = (each.step for each in path.walk() if each.step.kind == "askforapproval")
        return {(step.get("record"), step.get("approval_field")) for step in asking if step.get("approval_field")}

    return any(fields(one) & fields(other) for one, other in combinations(node.children, 2))


def _parallel_path(node: Node) -> None:
    node.is_else, node.reopening = True, f"{node.variable}_path: {{"
    node.emit(node.reopening)
    node.enclose(replace(node.place, pause=f"break {node.variable}_path;"))


def _assign(node: Node, slots: Slots, listed_in: str) -> None:
    step = node.step
    # A v1 step keeps a row for every variable, and lists those that it sets.
    listed = step.record.get(listed_in).lower().split(",") if step.record.get(listed_in) else None
    for name in dict.fromkeys([*step.inputs, *step.scripts]):
        if listed is None or name.lower() in listed or step.inputs.get(name) or name in step.scripts:
            value = node.value(name, step.inputs.get(name, ""))
            node.emit(*slots.store(name, value, is_scripted=name in step.scripts))


LOGIC: Mapping[str, Callable[[Node], None]] = {
    "if": _if,
    **dict.fromkeys(("elseif", "else"), _else),
    "foreach": _for_each,
    "dothefollowinguntil": _do_until,
    **dict.fromkeys(("exitloop", "skipiteration"), _leave_loop),
    "end": lambda node: node.emit(node.place.end),
    "try": _try,
    "catch": _catch,
    "dothefollowinginparallel": _parallel,
    "parallelbranch": _parallel_path,
    "setflowvariables": lambda node: _assign(node, node.place.call.variables, "flow_variables_assigned"),
    "assignsubflowoutputs": lambda node: _assign(node, node.place.call.outputs, "outputs_assigned"),
}
