"""Asks the solver alone whether an action can break an invariant: no search, and no simulator to fall back on."""

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.dependencies import Graph
from knockon.frontend.actions import parse_action
from knockon.frontend.invariants.parsing import parse_invariants
from knockon.simulator.engine import Simulator
from knockon.simulator.invariants.judging import violations
from knockon.solver.execution.actions import Root
from knockon.solver.execution.cascade import Limits
from knockon.solver.formulas import Evaluator
from knockon.solver.logic.terms import and_, or_
from knockon.solver.problem import Problem
from tests.support.build import program, rule, table

TABLES = [
    *table("u_trip", u_name="string", u_note="string", u_budget="decimal", u_spent="decimal", u_legs="integer",
           u_miles="integer", u_late="boolean", u_before="-> u_trip"),
    *table("u_leg", u_name="string", u_kind="string", u_fare="decimal", u_miles="integer",
           u_trip={"internal_type": "-> u_trip", "reference_cascade_rule": "delete"},
           u_return={"internal_type": "-> u_trip", "reference_cascade_rule": "none"}),
]  # fmt: skip


def on_trip(script, **settings):
    return rule("Trip", "u_trip", script, **settings)


def over_legs(body, narrow=""):
    query = f"var leg = new GlideRecord('u_leg'); leg.addQuery('u_trip', current.sys_id); {narrow} leg.query();"
    return f"{query} while (leg.next()) {{ {body} }}"


class Attempt:
    def __init__(self, claim, rules, action, state, for_proof):
        self.program = built = program(TABLES, *rules)
        (self.invariant,) = parse_invariants(f'invariant "claim": {claim}', built.schema)
        self.problem = Problem(Footprints(Graph(built)), state, Limits())
        root = Root(parse_action(action, built.schema), is_exact=True)
        self.run = self.problem.attempt([root], built.rules, for_proof=for_proof)
        self.execution, self.performed = self.run.execution, self.run.action
        store = self.execution.store
        before = [] if self.invariant.about_step else [Evaluator(store, [0]).assumed(self.invariant)]
        self.start = and_(self.performed.guard, *before)
        self.broken = Evaluator(store, [0, store.time]).broken(self.invariant)


def is_proved(claim, *rules, action="update u_trip", state=None):
    attempt = Attempt(claim, rules, action, state, for_proof=True)
    problem = attempt.problem
    doubts = [doubt.guard for doubt in problem.open_doubts(attempt.execution)]
    assert problem.is_possible(attempt.start)
    answer = problem.is_possible(and_(attempt.start, or_(attempt.broken, *doubts)))
    assert answer is not None
    return not answer


def counterexample(claim, *rules, action="update u_trip", state=None):
    """The solver's witness, which must replay. None if it finds that there is none."""
    attempt = Attempt(claim, rules, action, state, for_proof=False)
    solution = attempt.problem.solve(and_(attempt.start, attempt.broken))
    if solution.possible is False:
        return None
    witness = attempt.problem.witness(attempt.run, solution, attempt.program.rules, ())
    after = Simulator(attempt.program).step(witness.state, witness.actions[0])[1]
    assert violations(attempt.invariant, attempt.program.schema, [witness.state, after])
    return witness
