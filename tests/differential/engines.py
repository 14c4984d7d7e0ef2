"""Holds the solver and the simulator to the same final state.

    python -m tests.differential.engines --worlds 10000

Each world is run twice in the solver. With its tables given, everything folds to constants, which tests the
symbolic interpreter. With its tables open and pinned by constraints, Z3 has to find the result, which tests the
encoding of rows, queries and text as well. Where the solver leaves a value open, the simulator's must be among those
that it allows.
"""

import sys
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.dependencies import Graph
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.ir.actions import State
from knockon.ir.rules import RuleKind
from knockon.ir.source import GapKind
from knockon.runtime.workers import run_jobs
from knockon.simulator import saves
from knockon.simulator.engine import Simulator
from knockon.solver.execution.actions import Root
from knockon.solver.execution.cascade import Limits
from knockon.solver.logic import terms, text
from knockon.solver.logic.axioms import Detail, ForEachRow, Grounding
from knockon.solver.logic.lemmas import lemmas
from knockon.solver.logic.smt import Z3
from knockon.solver.logic.terms import ONE, ZERO, Sort, and_, const, eq, implies, ite, not_, or_
from knockon.solver.problem import Problem
from tests.differential.seeds import parser_for, seeds_of
from tests.support.worlds import generate
from tests.support.worlds.dice import VARIABLE

AGREE, DISAGREE, BEYOND_BOUNDS, UNDECIDED = "agree", "disagree", "beyond the solver's bounds", "undecided"
ALLOWED = "among the results that the solver allows"
ADMITTED = "reads a catalog variable of a new row, which the simulator admits that it does not know"
RACE = "has parallel paths of a flow whose order matters, so there is no one result to compare"
GIVEN_LIMITS = Limits(depth=30, repeats=12)
PINNED_LIMITS = Limits(rows=3, nested_rows=3, depth=4, repeats=2, terms=10_000, effort=2_000_000)


def rows_by_id(state):
    return {
        row["sys_id"]: (row.get("sys_class_name") or table, row)
        for table, rows in state.tables.items()
        if table not in BOOKKEEPING_TABLES
        for row in rows
    }


def expectations(world, store, final):
    """By description, the terms that say that the store ends as the simulator's state does."""
    schema, before, after = world.program.schema, rows_by_id(world.state), rows_by_id(final)
    named = {**before, world.action.record: before.get(world.action.record, (world.action.table, {}))}
    new_rows = {root: [row for row in store.inserted(root) if row.op != "const"] for root in world.state.tables}

    def holds(table, row, fields):
        for name in (*schema.columns(table), VARIABLE):
            value, wanted = store.field(table, name, row), fields.get(name, "")
            # A reference can point at a new row that has been deleted again, or whose insert was refused.
            is_new = wanted not in named and (wanted in after or (wanted and schema.column(table, name).reference))
            never_stored = [leaf for leaf in text.leaves(value) if leaf.op is terms.Op.NEW_ID and wanted not in after]
            yield (
                name,
                or_(*(eq(value, new) for rows in (*new_rows.values(), never_stored) for new in rows))
                if is_new
                else text.same(value, const(wanted)),
            )

    def count(conditions):
        return terms.total(ite(condition, ONE, ZERO) for condition in conditions)

    for sys_id, (table, _) in named.items():
        yield (
            f"{table}/{sys_id[:6]} exists: {sys_id in after}",
            eq(store.exists(table, const(sys_id)), const(sys_id in after)),
        )
        for name, term in holds(table, const(sys_id), after[sys_id][1]) if sys_id in after else ():
            yield f"{table}/{sys_id[:6]}.{name} = {after[sys_id][1].get(name, '')!r}", term
    for root, rows in new_rows.items():
        wanted = [
            (table, row) for sys_id, (table, row) in after.items() if sys_id not in named and schema.root(table) == root
        ]
        yield f"{len(wanted)} new in {root}", eq(count(store.exists(root, row) for row in rows), const(len(wanted)))
        for table, fields in wanted:
            alike = (and_(store.exists(table, row), *(term for _, term in holds(table, row, fields))) for row in rows)
            yield f"a new {table} {fields}", or_(*alike)


def pins(world, open_world):
    """Says that the open tables hold exactly the world's rows, in their order."""
    pinned = []
    for root, rows in world.state.tables.items():
        ids = [const(row["sys_id"]) for row in rows]
        is_whole = terms.free(("whole", root), Sort.BOOL)

        def is_listed(row, root=root, ids=ids):
            return implies(open_world.exists(root, row), or_(*(text.same(row, each) for each in ids)))

        open_world.axioms.for_each_row(is_whole, ForEachRow(root, is_listed))
        pinned.append(is_whole)
        for rank, (row, fields) in enumerate(zip(ids, rows, strict=True)):
            table = fields.get("sys_class_name", root)
            pinned += [
                eq(open_world.class_number(root, row), const(open_world.number(table))),
                eq(open_world.rank(root, row), const(rank)),
            ]
            columns = (
                world.program.schema.column(table, name) for name in (*world.program.schema.columns(table), VARIABLE)
            )
            pinned += (
                text.same(open_world.field(*column.key, row), const(fields.get(column.name, ""))) for column in columns
            )
    return and_(*pinned)


def simulated(world):
    # Some worlds multiply their rows without end, and there is no need to wait for the usual limit.
    with patch.object(saves, "MAX_SAVES", 300):
        return Simulator(world.program).step(world.state, world.action)


def compare(world, pinned):
    """The verdict, and with a disagreement, what the simulator had and the solver rules out."""
    outcome, final = simulated(world)
    is_endless = any(gap.kind is GapKind.LIMIT for gap in outcome.gaps)
    if any("reads the catalog variable" in gap.reason for gap in outcome.gaps):
        return ADMITTED, []
    if outcome.gaps and all(gap.reason.endswith("whose order is not defined") for gap in outcome.gaps):
        return RACE, []
    if outcome.runaway or (outcome.gaps and not is_endless):
        return BEYOND_BOUNDS if outcome.runaway else DISAGREE, [gap.reason for gap in outcome.gaps]
    given = State({table: [] for table in ("sys_user", "sys_properties", *BOOKKEEPING_TABLES)}, world.state.session)
    state = given if pinned else replace(given, tables={**given.tables, **world.state.tables})
    problem = Problem(Footprints(Graph(world.program)), state, PINNED_LIMITS if pinned else GIVEN_LIMITS)
    attempt = problem.attempt([Root(world.action)], world.program.rules, for_proof=True)
    execution, performed = attempt.execution, attempt.action
    start = pins(world, problem.world) if pinned else terms.TRUE
    # No finished run is like one that never ends, so the solver must say that it left something out.
    expected = {"a script never ends": terms.FALSE} if is_endless else dict(expectations(world, execution.store, final))
    expected[f"aborted: {outcome.aborted}"] = eq(performed.done, const(not outcome.aborted))
    left_out = or_(*(doubt.guard for doubt in execution.trace.doubts), *execution.trace.cut_loops)
    return verdict_on(problem, start, expected, left_out)


def possibilities(problem, start, *cases):
    """Whether each case can hold with `start`, from one statement of the axioms, which is most of the cost."""
    flags = [terms.free(("case", index), Sort.BOOL) for index in range(len(cases))]
    goal = and_(start, *map(implies, flags, cases))
    grounding, z3 = Grounding(problem.world.axioms, goal, Detail(generations=0), False), Z3(problem.limits.effort)
    z3.begin()
    z3.add([*grounding.constraints, *lemmas(grounding.cone)], flags, ())
    return [z3.check([flag]) for flag in flags]


def verdict_on(problem, start, expected, left_out):
    def is_possible(*conditions):
        # Every row is named by the pins, so there is no need to follow references to further ones.
        return problem.solve(and_(start, *conditions), 0, with_model=False).possible

    agrees = and_(*expected.values(), not_(left_out))
    if and_(start, agrees) is terms.TRUE:
        return AGREE, []
    # Both are asked, since contradictory axioms would rule out a disagreement along with everything else.
    is_allowed, can_differ = possibilities(problem, start, agrees, not_(agrees))
    if is_allowed:
        if can_differ is False:
            return AGREE, []
        # A proof goes on to work out the functions of text that a model gets wrong, so the result must survive that.
        is_allowed = problem.solve(and_(start, agrees), 0, refinements=12).possible
    if is_allowed is not False:
        return ALLOWED if is_allowed else UNDECIDED, []
    if (is_beyond := is_possible(left_out)) is not False:
        return BEYOND_BOUNDS if is_beyond else UNDECIDED, []
    if is_possible() is False:
        return DISAGREE, ["no run at all is possible"]
    return DISAGREE, [said for said, term in expected.items() if is_possible(term) is False] or ["not all at once"]


def judge(pin_every, seed):
    world = generate(seed)
    return [(pinned, *compare(world, pinned)) for pinned in (False, True) if not pinned or seed % pin_every == 0]


def show(seed):
    world = generate(seed)
    for rule in world.records:
        if rule.table == "sys_script":
            keys = ("name", "collection", "when", "order", "filter_condition", "condition", "template", "abort_action")
            operations = [name for name in ("insert", "update", "delete") if rule.flag(f"action_{name}")]
            print(*map(rule.get, keys), operations, sep=" | ", end=f"\n{rule.get('script')}\n")
        elif rule.get("script"):
            print(*map(rule.get, ("name", "event_name", "order", "condition_script", "script")), sep=" | ")
    for rule in world.program.rules:
        if rule.kind is RuleKind.FLOW and rule.script:
            print(rule.name, rule.trigger.table, rule.filter, rule.script.text, sep=" | ")
    print(*(f"{table} {row}" for table, row in rows_by_id(world.state).values()), world.action, sep="\n")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--pin-every", type=int, default=1, help="run only every Nth world with open tables too")
    parser.add_argument("--show", action="store_true", help="print each world that disagrees")
    options = parser.parse_args()
    seeds, tally = seeds_of(options), Counter()
    for seed, verdicts in zip(seeds, run_jobs(judge, options.pin_every, seeds, workers=options.workers), strict=True):
        for pinned, verdict, detail in verdicts:
            tally["pinned" if pinned else "given", verdict] += 1
            if verdict == DISAGREE:
                print(f"seed {seed}, {'pinned' if pinned else 'given'}: {'; '.join(detail)}")
        if options.show and any(verdict == DISAGREE for _, verdict, _ in verdicts):
            show(seed)
    print(*(f"{mode}: {count} {verdict}" for (mode, verdict), count in sorted(tally.items())), sep="\n")
    return int(any(verdict == DISAGREE for _, verdict in tally))


if __name__ == "__main__":
    sys.exit(main())
