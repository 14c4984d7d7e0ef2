"""The inductive step of an invariant: assumed before an action, it is sought broken after the cascade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knockon.analysis.footprints import Footprint
from knockon.checks.questions import proofs, slices, wording
from knockon.checks.questions.inquiry import Answers, Evidence, Inquiry, establish
from knockon.checks.questions.replays import causes_of, chain_to
from knockon.ir.actions import Witness
from knockon.ir.findings import Finding, InvariantResult, Place, Severity
from knockon.ir.formulas import Invariant
from knockon.ir.outcomes import DELETED, Change, Outcome
from knockon.ir.rules import Operation, Rule, RuleKind
from knockon.ir.source import RuleRef
from knockon.simulator.invariants.judging import violations
from knockon.solver.execution.actions import Root
from knockon.solver.execution.cascade import Execution
from knockon.solver.formulas import Evaluator, footprint_of, tables_of
from knockon.solver.logic.terms import Term, and_, not_
from knockon.solver.problem import Problem

CODE = "invariant-violation"
HOLDS, VIOLATED, UNKNOWN = "holds", "violated", "unknown"
# For an action that no state allows. An invariant is not proved by these alone.
VACUOUS = "vacuous"
BY_RULES = "The action is harmless by itself: it is the rules that break the invariant, silently."
BY_ACTION = "The action breaks it directly, and no rule refuses it."


@dataclass(frozen=True, slots=True)
class Breach:
    outcome: Outcome
    is_by_rules: bool


def read_by(inquiry: Inquiry, invariant: Invariant) -> Footprint:
    return footprint_of(inquiry.schema, *invariant.rows, invariant.body)


def ask_invariant(inquiry: Inquiry, index: int, roots: Sequence[Root]) -> Answers:
    invariant = inquiry.invariants[index]
    limits = proofs.limits_for(len(invariant.rows), invariant.body)
    problem, answers = Problem(inquiry.footprints, inquiry.state, limits), Answers()
    for root in roots:
        result, evidence = _ask_of(inquiry, problem, invariant, root)
        breach = _breach_in(evidence)
        answers.invariants.append(result)
        # A proof overrules a witness that did not replay.
        if isinstance(evidence, Evidence) and result.verdict in (VIOLATED, UNKNOWN):
            answers.findings.append(_finding(inquiry, invariant, root, evidence))
        if breach and breach.is_by_rules:
            break
    return replace(answers, questions=problem.questions)


def _breach_in(evidence: Evidence[Breach] | bool | None) -> Breach | None:
    return evidence.seen if isinstance(evidence, Evidence) else None


def _ask_of(
    inquiry: Inquiry, problem: Problem, invariant: Invariant, root: Root
) -> tuple[InvariantResult, Evidence[Breach] | bool | None]:
    """Searches among the likeliest rules first. Only a proof that fails sends the search to all that bear on it."""
    reached, read = inquiry.reached(root), read_by(inquiry, invariant)
    violated, likeliest = InvariantResult(invariant.name, VIOLATED), inquiry.footprints.slice(reached, read)
    if _breach_in(evidence := _search(inquiry, problem, invariant, root, likeliest)):
        return violated, evidence
    rules = slices.rules_bearing_on(inquiry, reached, read, [root])
    result = _prove(inquiry, problem, invariant, root, rules)
    is_worth_more = result.verdict == UNKNOWN and not result.undeclared_calls and rules != likeliest
    if is_worth_more and _breach_in(further := _search(inquiry, problem, invariant, root, rules)):
        return violated, further
    return result, evidence


def _assumed(inquiry: Inquiry, execution: Execution) -> Term:
    at_start = Evaluator(execution.store, [0])
    return and_(*(at_start.assumed(each) for each in inquiry.invariants if not each.about_step))


def _search(
    inquiry: Inquiry, problem: Problem, invariant: Invariant, root: Root, rules: frozenset[Rule]
) -> Evidence[Breach] | bool | None:
    reached = inquiry.reached(root)
    execution, performed = problem.run(root, rules, order=None)
    bare, bare_performed = problem.run(root, [rule for rule in rules if rule.kind is RuleKind.DICTIONARY])
    broken, broken_anyway = (
        Evaluator(each.store, [0, each.store.time]).broken(invariant) for each in (execution, bare)
    )
    goal = and_(performed.guard, _assumed(inquiry, execution), broken)
    performed.open_values.update(bare_performed.open_values)
    tables = [table for each in inquiry.invariants for table in tables_of(*each.rows, each.body)]
    execution.store.tables_read.update(tables)

    def judge(witness: Witness) -> tuple[Breach | None, Outcome]:
        schema, before = inquiry.schema, witness.state
        outcome, after = inquiry.simulator.step(before, witness.actions[0])
        started_well = not any(violations(each, schema, [before]) for each in inquiry.invariants if not each.about_step)
        if not (started_well and violations(invariant, schema, [before, after])) or _is_unsure(
            inquiry, invariant, rules, outcome
        ):
            return None, outcome
        without_rules = inquiry.bare_simulator.step(before, witness.actions[0])[1]
        return Breach(outcome, is_by_rules=not violations(invariant, schema, [before, without_rules])), outcome

    silent = establish(problem, execution, [performed], and_(goal, not_(broken_anyway)), reached, judge)
    if isinstance(silent, Evidence) and silent.seen:
        return silent
    direct = establish(problem, execution, [performed], and_(goal, broken_anyway), reached, judge)
    return direct if isinstance(direct, Evidence) and direct.seen else silent or direct


def _is_unsure(inquiry: Inquiry, invariant: Invariant, rules: frozenset[Rule], outcome: Outcome) -> bool:
    """Whether the replay guessed at a value that the invariant reads, or at a rule that could have refused."""
    guards = {rule.ref for rule in rules if inquiry.graph.accesses(rule).aborts}
    guessed = any(not change.exact for change in _bearing(inquiry, invariant, outcome))
    return guessed or outcome.runaway or any(gap.rule in guards for gap in outcome.gaps)


def _bearing(inquiry: Inquiry, invariant: Invariant, outcome: Outcome) -> list[Change]:
    """The changes that the invariant can see."""
    schema, read = inquiry.schema, read_by(inquiry, invariant)
    return [
        change
        for change in outcome.changes
        if schema.column(change.table, change.field).key in read.reads
        or (change.field == DELETED and schema.root(change.table) in read.queried)
    ]


def _prove(
    inquiry: Inquiry, problem: Problem, invariant: Invariant, root: Root, rules: frozenset[Rule]
) -> InvariantResult:
    execution, performed = problem.run(root, rules, order=None, for_proof=True)
    evaluator = Evaluator(execution.store, [0, execution.store.time], unknown_past=True)
    assumed, broken = and_(performed.guard, _assumed(inquiry, execution)), evaluator.broken(invariant)
    if problem.is_possible(assumed) is False:
        return InvariantResult(invariant.name, VACUOUS)
    reason, gaps = proofs.obstacles(inquiry, problem, execution, evaluator, assumed, broken)
    if reason:
        calls = tuple(sorted({gap.call for gap in gaps if gap.call}))
        return InvariantResult(
            invariant.name, UNKNOWN, reason=f"in {wording.naming(root)}, {reason}", undeclared_calls=calls
        )
    assumptions = proofs.assumptions_of(inquiry, execution, [root.table])
    others = (each for each in inquiry.invariants if each is not invariant and not each.about_step)
    assumptions += (f'The invariant "{each.name}" holds before the action.' for each in others)
    return InvariantResult(invariant.name, HOLDS, proofs.bounds_of(problem.limits), tuple(assumptions))


def combine(invariant: Invariant, results: Sequence[InvariantResult], declared: Sequence[str] = ()) -> InvariantResult:
    """One verdict from those for each action. A proof also rests on what is `declared` of unknown calls."""
    if any(result.verdict == VIOLATED for result in results):
        return InvariantResult(invariant.name, VIOLATED)
    if unknown := [result for result in results if result.verdict == UNKNOWN]:
        reason = unknown[0].reason + (f" ({len(unknown) - 1} more actions are undecided)" if len(unknown) > 1 else "")
        calls = tuple(sorted({call for result in unknown for call in result.undeclared_calls}))
        return InvariantResult(invariant.name, UNKNOWN, reason=reason, undeclared_calls=calls)
    if not (proved := [result for result in results if result.verdict == HOLDS]):
        reason = "no state allows the action while the invariants hold, so there is nothing to prove it from"
        return InvariantResult(invariant.name, UNKNOWN, reason=reason)
    assumptions = tuple(dict.fromkeys(each for result in proved for each in result.assumptions))
    return InvariantResult(invariant.name, HOLDS, proved[0].bounds, (*assumptions, *declared))


def _chains_to_inserts(inquiry: Inquiry, invariant: Invariant, outcome: Outcome) -> list[list[RuleRef]]:
    """The chains to the rules that added rows to the invariant's tables, whichever fields they filled."""
    tables, root = read_by(inquiry, invariant).queried, inquiry.schema.root
    added = set(outcome.inserted) - {outcome.action.record}
    first_writes = {change.sys_id: change for change in reversed(outcome.changes) if change.sys_id in added}
    chains = [chain_to(outcome, change) for change in reversed(first_writes.values()) if root(change.table) in tables]
    # A row that is left blank shows no change, so any rule that ran and inserts there may have made it.
    for firing in outcome.fired if len(first_writes) < len(added) else ():
        saves = inquiry.graph.accesses(inquiry.program.by_id[firing.rule.sys_id]).saves
        if any(
            save.operation is Operation.INSERT and not save.fallback and root(save.table) in tables for save in saves
        ):
            chains.append([each.rule for each in causes_of(outcome, firing)])
    return chains


def _doing(inquiry: Inquiry, change: Change) -> str:
    if change.field == DELETED:
        return f"deletes a record of {change.table}"
    value = wording.shown(inquiry.schema.column(change.table, change.field), change.new)
    return f"sets {change.table}.{change.field} to {value}"


def _finding(inquiry: Inquiry, invariant: Invariant, root: Root, evidence: Evidence[Breach]) -> Finding:
    breach, schema = evidence.seen, inquiry.schema
    changes: list[Change] = []
    chains: list[list[RuleRef]] = []
    if breach and breach.is_by_rules:
        bearing = _bearing(inquiry, invariant, breach.outcome)
        changes = [change for change in bearing if change.rule]
        # What a rule's delete cascades to, or its insert defaults to, has no rule but is in that rule's turn.
        chains = [chain_to(breach.outcome, change) for change in bearing if change.firing is not None]
        chains += _chains_to_inserts(inquiry, invariant, breach.outcome)
        chains = list(filter(None, chains))
    places = [Place(change.span, _doing(inquiry, change), change.rule) for change in changes[:4] if change.span]
    details = [BY_RULES if breach.is_by_rules else BY_ACTION] if breach else []
    details += dict.fromkeys(f"The action sets off {wording.chain_of(chain)}." for chain in chains[:4])
    if breach and breach.is_by_rules:
        fix = "Make the rule keep the invariant, or check it in a rule that runs after every write to these fields."
    else:
        fix = "Add a before rule that refuses such a save, and let it run after the rules that change these fields."
    finding = Finding(
        CODE,
        Severity.ERROR,
        f'{wording.naming(root).capitalize()} {"breaks" if breach else "may break"} the invariant "{invariant.name}".',
        invariant.rows[0].table if invariant.rows else root.table,
        changes[0].field
        if changes
        and changes[0].field != DELETED
        and invariant.rows
        and schema.overlap(changes[0].table, invariant.rows[0].table)
        else "",
        tuple(dict.fromkeys(rule for chain in chains for rule in chain)),
        (*places, Place(invariant.span, "the invariant")),
        tuple(details),
        fix,
        subject=invariant.name,
    )
    return evidence.graded(finding)
