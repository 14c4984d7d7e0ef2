"""The claim that rules can fire at all, which several checks ask first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knockon.analysis.routes import Route
from knockon.search.claim import Claim, Goal, Impossible, Way
from knockon.search.decide import Search
from knockon.search.replay import Replay
from knockon.search.scopes import Scope, Stage, Variant, along
from knockon.solver.execution.actions import Root
from knockon.solver.logic.terms import and_
from knockon.solver.plans import lean_plan
from knockon.solver.problem import Attempt


@dataclass(eq=False)
class Fires(Claim[bool]):
    """The rule at the end of each route runs, in one cascade."""

    scope: Scope
    routes: Sequence[Route]
    wants_a_witness = False

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        return Goal([Way(and_(*(attempts[0].execution.trace.reaches([route]) for route in self.routes)))])

    def shows(self, replay: Replay) -> bool | None:
        return {route[-1].ref for route in self.routes} <= {each.rule for each in replay.outcome.fired} or None


def can_all_fire(search: Search, root: Root, routes: Sequence[Route], is_alone: bool = False) -> bool:
    """`is_alone` hands the first rule of each route any record at all."""
    inquiry = search.inquiry
    scope = along(inquiry, root, routes, skips_scripts=True)
    if is_alone:
        plan = lean_plan(inquiry.footprints, routes, inquiry.reached(root), is_alone=True)
        stage = Stage((Variant(inquiry, replace(plan, skips_scripts=True)),), is_lean=True)
    else:
        stage = scope.stages[0]
    return not isinstance(search.decide(Fires(replace(scope, plan=lambda: [stage]), routes)), Impossible)
