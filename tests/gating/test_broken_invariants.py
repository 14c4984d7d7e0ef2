"""An invariant that the base already breaks."""

from knockon.frontend.invariants.parsing import parse_invariants
from knockon.gating.comparison import Version, compare
from tests.support.library import before, library

OTHER = before("Other", table="u_fine", set="u_stage=seen")


def cap(exempt):
    return before("Cap", filter=f"u_days>28^u_deskNOT IN{exempt}", abort=True, on="insert update")


def gate(old, new):
    def version(rules):
        built = library(OTHER, *rules)
        return Version(built, parse_invariants('invariant "cap": for l in u_loan: not (l.u_days > 28)', built.schema))

    return compare(version(old), version(new))


def test_a_new_way_to_break_it_is_a_new_finding_that_no_baseline_entry_hides():
    (finding,) = gate([cap("staff")], [cap("staff,guest")]).findings
    assert (finding.code, [rule.name for rule in finding.rules]) == ("invariant-violation", ["Cap"])
    assert "guest" in str(finding.witness).lower()
    assert (
        finding.fingerprint
        != gate([cap("staff")], [before("Cap", filter="u_days>28", abort=True, on="insert update")])
        .fixed[0]
        .fingerprint
    )


def test_fewer_ways_are_neither_new_nor_fixed():
    report = gate([cap("staff,guest")], [cap("staff")])
    assert (report.findings, report.fixed, report.undecided) == ((), (), ())


def test_an_unrelated_edit_is_not_blamed():
    report = gate([cap("staff")], [cap("staff"), before("Desk", set="u_stage=out")])
    assert (report.findings, report.invariants[0].at_base) == ((), "violated")
