"""What the checks report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from knockon.ir.actions import Witness
from knockon.ir.source import Gap, RuleRef, Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """Sorts the gravest first."""
        return list(Severity).index(self)

    def reaches(self, threshold: "Severity") -> bool:
        return self.rank <= threshold.rank


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    PROVED = "proved"
    POSSIBLE = "possible"


@dataclass(frozen=True, slots=True)
class Place:
    """A line that a finding is about, and the part that it plays."""

    span: Span
    label: str = ""
    rule: RuleRef | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    # What is wrong, in one sentence.
    message: str
    table: str = ""
    field: str = ""
    rules: tuple[RuleRef, ...] = ()
    # The main place first.
    places: tuple[Place, ...] = ()
    # Further sentences: who wins, the chain of rules, why it is only possible.
    details: tuple[str, ...] = ()
    fix: str = ""
    verdict: Verdict | None = None
    assumptions: tuple[str, ...] = ()
    witness: Witness | None = None
    # Tells apart findings with the same code, rules and field. It holds no line number or path.
    subject: str = ""
    fingerprint: str = ""
    # The general reasons for which it matters less than its code suggests.
    caveats: tuple[str, ...] = ()

    def as_note(self, reason: str) -> "Finding":
        return replace(self, severity=Severity.NOTE, details=(*self.details, f"It is only a note: {reason}."))

    @property
    def span(self) -> Span:
        """The main place."""
        if self.places:
            return self.places[0].span
        return Span(self.rules[0].path, self.rules[0].line) if self.rules else Span()


@dataclass(frozen=True, slots=True)
class Undecided:
    question: str
    reason: str
    # The code of the finding that it could have been, and the rules that it is about.
    code: str = ""
    rules: tuple[RuleRef, ...] = ()
    # The analysis failed, or ran out of memory or time, so the run is incomplete. A spent budget or a gap is not that.
    is_unfinished: bool = False


@dataclass(frozen=True, slots=True)
class InvariantResult:
    name: str
    # holds, violated or unknown
    verdict: str
    bounds: Mapping[str, int] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    reason: str = ""
    # The calls that stand in the way of a proof, by the names under which knockon.toml declares them.
    undeclared_calls: tuple[str, ...] = ()
    # For `gate`: the verdict on the base version, or empty when the invariant cannot be stated there.
    at_base: str = ""


@dataclass(frozen=True, slots=True)
class Coverage:
    business_rules: int = 0
    complete: int = 0
    workflows: int = 0
    flows: int = 0
    gaps: tuple[Gap, ...] = ()
    # Platform tables that rules sit on or inherit from, whose own rules the export may leave out.
    partial_tables: tuple[str, ...] = ()
    # Active automation of the remaining kinds, by kind.
    other: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class BehaviourChange:
    table: str
    # Empty when the difference is that one version refuses the save.
    field: str
    message: str
    witness: Witness
    # The final values that each version can reach on the witness.
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    verdict: Verdict = Verdict.CONFIRMED
    rules: tuple[RuleRef, ...] = ()


@dataclass(frozen=True, slots=True)
class Report:
    """The result of `check`, `lint` or `gate`."""

    findings: tuple[Finding, ...] = ()
    invariants: tuple[InvariantResult, ...] = ()
    undecided: tuple[Undecided, ...] = ()
    coverage: Coverage = Coverage()
    # How many questions were put to the solver.
    questions: int = 0
    # Findings held back by the baseline or by a suppression.
    suppressed: tuple[Finding, ...] = ()
    # These two are None except for `gate`, whose `findings` are the new ones.
    fixed: tuple[Finding, ...] | None = None
    behaviour_changes: tuple[BehaviourChange, ...] | None = None
    # For `gate`: the rules that the change adds, removes or affects.
    changed: tuple[RuleRef, ...] = ()
    # What may be a slip in the state that was given.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reachability:
    # reachable, unreachable or unknown
    verdict: str
    witness: Witness | None = None
    reason: str = ""
    bounds: Mapping[str, int] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
